import HallmarkCore
import HallmarkEmulator

/// The service may end a page early, so this asks again until it has enough or the search has ended.
struct InstancePages {
    let client: ServiceClient
    let route: String
    let query: [String: String?]
    var next: String?

    mutating func read(atMost limit: Int) async throws -> InstancePage {
        var instances: [InstanceSummary] = []
        repeat {
            let paging = ["after": next, "limit": String(min(limit - instances.count, AdminSession.pageLimit))]
            let page = try await client.call(
                "GET", "/v1/admin/\(route)", query: query.merging(paging) { $1 }, as: InstancePage.self)
            instances += page.instances
            next = page.next
        } while next != nil && instances.count < limit
        return InstancePage(instances: instances, next: next)
    }
}
