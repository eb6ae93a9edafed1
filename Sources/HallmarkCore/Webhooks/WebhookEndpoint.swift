package import Foundation
import HallmarkCrypto
import HallmarkWire

/// A receiver of webhooks in the Standard Webhooks format.
package struct WebhookEndpoint: Sendable, Equatable, CustomReflectable {
    package let url: URL
    /// There are two while a secret is being replaced.
    private let secrets: [Data]

    package init(url: URL, secrets: [Data]) {
        self.url = url
        self.secrets = secrets
    }

    /// Reads `whsec_` and the base64 of 24 to 64 bytes.
    package static func secret(in text: String) -> Data? {
        guard text.hasPrefix("whsec_") else { return nil }
        guard let bytes = try? Data(anyBase64: text.dropFirst("whsec_".count)) else { return nil }
        return (24...64).contains(bytes.count) ? bytes : nil
    }

    /// The database and the log never hold the whole URL, because its path may be a secret.
    package var id: String { sha256(Data(url.absoluteString.utf8)).prefix(8).hex }

    package var name: String { url.host ?? id }

    package var customMirror: Mirror { Mirror(self, children: []) }

    package func headers(id: String, body: String, at now: Date) throws -> [String: String] {
        let signed = Data("\(id).\(now.unixSeconds).\(body)".utf8)
        let signatures = try secrets.map { "v1," + (try hmacSHA256(signed, key: $0)).base64EncodedString() }
        return [
            "Content-Type": MediaType.json, "webhook-id": id, "webhook-timestamp": String(now.unixSeconds),
            "webhook-signature": signatures.joined(separator: " "),
        ]
    }
}
