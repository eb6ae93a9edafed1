package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// What a backend learns about a request that passes.
package struct Verdict: Sendable, Codable, Equatable {
    package let instanceID: String
    package let appID: String
    package let kind: TokenKind
    package var flags: [String]
    package var counter: UInt32?
    /// The seconds since the instance enrolled. A reinstall resets every count, so a backend may want this too.
    package var installAge: Int?
    /// Apple's count of the keys that the phone has attested in 30 days.
    package var riskMetric: Int?
    /// For an attestation: whether the key is new.
    package var created: Bool?
    /// The hash of the body that a proof or an assertion signed.
    package var bodyHash: Data?

    private enum CodingKeys: String, CodingKey {
        case instanceID = "instance_id"
        case appID = "app_id"
        case installAge = "install_age"
        case riskMetric = "risk_metric"
        case kind, flags, counter, created
    }

    package init(_ admitted: Admitted<some InstanceRequest>) {
        instanceID = admitted.sender.id.hex
        appID = admitted.sender.appID
        kind = admitted.sender.kind
        flags = admitted.flags
        installAge = admitted.instance?.age(at: admitted.time)
        riskMetric = admitted.instance?.enrolment.attributes.apple?.riskMetric?.keys(at: admitted.time)
    }
}
