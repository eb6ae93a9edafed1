import HallmarkCore
import HallmarkWire

extension OAuthClient {
    /// The fields that an app of either platform may have.
    static let fields = ["oauth_client_id", "wallet_claims"]

    private static let certification = "wallet_solution_certification_information"
    private static let requiredClaims = ["wallet_name", "wallet_version", certification]
    /// Each attestation travels in a request header.
    private static let sizeLimit = 2048

    /// Nil for an app that has no `oauth_client_id`.
    init?(app: SettingValue) throws {
        let members = Dictionary(uniqueKeysWithValues: try app.members(example: "{ id: … }"))
        guard let id = members["oauth_client_id"] else {
            guard let claims = members["wallet_claims"] else { return nil }
            throw SettingError("\(claims.place) needs an oauth_client_id beside it.")
        }
        try self.init(
            id: id.parsed(as: "1 to 256 printable ASCII characters") { text in
                (1...256).contains(text.utf8.count) && text.utf8.allSatisfy { (0x20..<0x7F).contains($0) } ? text : nil
            }, walletClaims: members["wallet_claims"].map(Self.walletClaims))
    }

    private static func walletClaims(from value: SettingValue) throws -> [String: JSONValue] {
        let names = requiredClaims + ["wallet_link"]
        var claims: [String: JSONValue] = [:]
        for (name, member) in try value.members(example: "{ wallet_name: …, wallet_version: …, \(certification): … }") {
            guard names.contains(name) else { throw member.isUnknown(name, among: names) }
            switch member.json {
            case .string(let text) where !text.trimmed.isEmpty: claims[name] = .string(text.trimmed)
            case .object where name == certification: claims[name] = member.json
            default: throw SettingError("\(member.place) must be text, in quotes.")
            }
        }
        if let missing = requiredClaims.first(where: { claims[$0] == nil }) {
            throw SettingError("\(value.place) needs \(missing), which the EU's wallet profile requires.")
        }
        guard try JSON.encode(claims).count <= sizeLimit else {
            throw SettingError("\(value.place) is over \(sizeLimit) bytes as JSON. Shorten it.")
        }
        return claims
    }
}
