import Foundation
import HallmarkCrypto
import HallmarkWire

/// Apple's own certificate extensions. Most are a sequence of octet strings, each inside a context tag.
extension Certificate {
    private static let nonceID = ExtensionID("1.2.840.113635.100.8.2")
    private static let keyPropertiesID = ExtensionID("1.2.840.113635.100.8.5")
    private static let accessPolicyID = ExtensionID("1.2.840.113635.100.8.6")
    private static let systemID = ExtensionID("1.2.840.113635.100.8.7")
    private static let receiptSignerID = ExtensionID("1.2.840.113635.100.12.15")

    var nonce: Data? { octets(in: Self.nonceID, tags: [1])[1] }

    /// Apple's "aclBlob".
    var accessPolicy: Data? { octets(in: Self.accessPolicyID, tags: [3])[3] }

    /// Undocumented, and used only to improve messages.
    var statedAppID: String? { octets(in: Self.keyPropertiesID, tags: [1204])[1204]?.utf8Text }

    /// Undocumented, but in every leaf examined.
    var system: AttestedSystem {
        let found = octets(in: Self.systemID, tags: [1400, 1403, 1026])
        return AttestedSystem(
            version: found[1400]?.utf8Text, build: found[1403]?.utf8Text, platform: found[1026]?.utf8Text)
    }

    var isReceiptSigner: Bool { value(ofExtension: Self.receiptSignerID) != nil }

    private func octets(in identifier: ExtensionID, tags: [Int32]) -> [Int32: Data] {
        guard let value = value(ofExtension: identifier), let members = try? ASN1Element(value).sequence() else {
            return [:]
        }
        var found: [Int32: Data] = [:]
        for member in members {
            if let tag = member.explicitTag, tags.contains(tag) {
                found[tag] = try? ASN1Element(member.content).octets()
            }
        }
        return found
    }
}
