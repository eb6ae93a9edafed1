import Foundation
import HallmarkCore
import HallmarkWire

extension WebhookEndpoint {
    private static let example = "{ url: \"https://desk.example.com/hallmark\", secret_file: \"webhook-secret\" }"
    /// Each endpoint may hold eight of the 64 connections.
    private static let limit = 8

    static func all(from value: SettingValue) throws -> [WebhookEndpoint] {
        let endpoints = try value.objects(example: "[\(example)]").map(WebhookEndpoint.init)
        guard endpoints.count <= limit else {
            throw SettingError("\(value.place) may have at most \(limit) endpoints.")
        }
        guard Set(endpoints.map(\.id)).count == endpoints.count else {
            throw SettingError("\(value.place) has the same url twice. To replace a secret, give that endpoint both.")
        }
        return endpoints
    }

    private init(_ item: SettingValue) throws {
        var url: URL?
        var secrets: [Data] = []
        for (name, value) in try item.members(example: Self.example) {
            switch name {
            case "url": url = try value.parsed(as: "an http or https URL", isSecret: true, Self.url(in:))
            case "secret": secrets += try Self.secrets(in: value)
            case "secret_file":
                let path = try value.path()
                guard !path.contains("whsec_") else {
                    throw SettingError("\(value.place) must be the path of a file, not what it holds.")
                }
                guard let text = try? Files.readText(path) else {
                    throw SettingError(
                        "\(value.place): cannot read \(path.printable) as text. Check its path and permissions.")
                }
                let words = text.split(whereSeparator: \.isWhitespace).map { JSONValue.string(String($0)) }
                guard !words.isEmpty else { throw SettingError("\(value.place): \(path.printable) is empty.") }
                secrets += try Self.secrets(
                    in: SettingValue(.list(words), place: "The text in \(value.place)", source: value.source))
            default: throw value.isUnknown(name, among: ["url", "secret", "secret_file"])
            }
        }
        guard let url, !secrets.isEmpty else {
            throw SettingError("\(item.place) needs a url, and a secret or a secret_file.")
        }
        self.init(url: url, secrets: secrets)
    }

    private static func secrets(in value: SettingValue) throws -> [Data] {
        let form = "whsec_ and the base64 of 24 to 64 bytes. Make one with: echo whsec_$(openssl rand -base64 32)"
        return try value.list().map { try $0.parsed(as: form, isSecret: true, secret(in:)) }
    }

    private static func url(in text: String) -> URL? {
        guard text.isVisibleASCII, let url = URL(string: text) else { return nil }
        return ["http", "https"].contains(url.scheme?.lowercased()) && url.host?.isEmpty == false ? url : nil
    }
}
