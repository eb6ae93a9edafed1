package import Foundation
import HallmarkCrypto
import HallmarkWire

extension PolicyAdmin {
    /// This many instances can be read well within a request's deadline.
    package static let previewSampleSize = 200_000

    /// IDs are hashes, so the first instances in their order are a fair sample of a fleet too large to read.
    package func preview(policy source: Data, activeDays: Int, sampleSize: Int = previewSampleSize) async throws
        -> Preview
    {
        let proposed = try await checked(source)
        let now = session.clock()
        let snapshot = try await session.config.current(at: now)
        var comparison = PolicyComparison(
            preview: Preview(policyVersion: snapshot.policyVersion, activeDays: activeDays), config: snapshot,
            proposed: proposed, now: now)
        var last = Data()
        var read = 0
        while true {
            let page = try await session.store.instances(after: last, account: nil, limit: 250)
            guard let end = page.last else { break }
            guard read < sampleSize else {
                comparison.preview.sampled = shareOfInstances(upTo: last)
                break
            }
            for instance in page { comparison.count(instance) }
            last = end.id.bytes
            read += page.count
            // Requests from phones use the same threads.
            await Task.yield()
        }
        comparison.preview.warning = proposed.warning(in: scope)
        var preview = comparison.finished()
        preview.lockOut = proposed.lockOut(in: scope)
        preview.limits = try await LimitPreview.of(
            proposed, in: usage, since: now - Double(activeDays) * 86_400, at: now, rowLimit: sampleSize)
        for (name, rule) in scope.guards {
            preview.noteChange(
                ofGuard: name, from: snapshot.policy.enforcement(of: name, rule),
                to: proposed.enforcement(of: name, rule))
        }
        return preview
    }
}

/// The share of all instances whose ID is at most `id`.
func shareOfInstances(upTo id: Data) -> Double {
    Double(id.prefix(6).reduce(0) { $0 << 8 | Int($1) }) / Double(1 << 48)
}
