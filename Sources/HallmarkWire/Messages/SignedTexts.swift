import Foundation

/// The `type` of a signed text, which keeps a signature made for one route from serving another.
package enum TextType: String, Sendable {
    case attest, register, renew, delegate, request
    case clientAttestation = "client_attestation"

    func require(of found: String, in field: String) throws {
        guard found == rawValue else {
            throw Problem(.malformed, "\(field): type must be \"\(rawValue)\" on this route, not \(found.quoted).")
        }
    }
}

/// What an attestation covers.
package struct AttestationText: Sendable, Codable {
    private let type: String
    package let service: String
    package let challenge: String
    package let authKey: JWK?
    package let account: String?
    /// The Android instance whose certified facts this attestation refreshes.
    package let instanceID: String?

    private enum CodingKeys: String, CodingKey {
        case type, service, challenge, account
        case authKey = "auth_key"
        case instanceID = "instance_id"
    }

    package init(service: String, challenge: String, authKey: JWK?, account: String? = nil, instanceID: String? = nil) {
        type = TextType.attest.rawValue
        self.service = service
        self.challenge = challenge
        self.authKey = authKey
        self.account = account
        self.instanceID = instanceID
    }

    package init(parsing text: String) throws {
        self = try JSON.decode(Self.self, from: Data(utf8Of: text), name: "attestation_data")
        try TextType.attest.require(of: type, in: "attestation_data")
        try account?.validateAsLabel("account", limit: Limits.account)
    }
}

/// What `generateAssertion` signs in a request for a token.
package struct AssertionText: Sendable, Codable {
    private let type: String
    package let service: String
    package let challenge: String
    package let instanceID: String?
    package let device: Device
    package let signals: [String]?

    private enum CodingKeys: String, CodingKey {
        case type, service, challenge, device, signals
        case instanceID = "instance_id"
    }

    package init(
        _ type: TextType, service: String, challenge: String, instanceID: String?, device: Device, signals: [String]
    ) {
        self.type = type.rawValue
        self.service = service
        self.challenge = challenge
        self.instanceID = instanceID
        self.device = device
        self.signals = signals
    }

    package init(parsing text: String, as expected: TextType) throws {
        self = try JSON.decode(Self.self, from: Data(utf8Of: text), name: "assertion_data")
        try expected.require(of: type, in: "assertion_data")
        try device.validate()
        try Self.validate(signals ?? [])
    }

    static func validate(_ signals: [String]) throws {
        guard signals.count <= Limits.signals else {
            throw Problem(.malformed, "signals has \(signals.count) names, and the limit is \(Limits.signals).")
        }
        for signal in signals {
            try Limits.require(signal.utf8.count, atMost: Limits.signalName, for: "A name in signals")
            guard !signal.isEmpty, signal.unicodeScalars.allSatisfy(isAllowedInSignal) else {
                throw Problem(.malformed, "signals: \(signal.quoted) must be made of letters, digits and _ - . :")
            }
        }
    }

    /// Signals become flags, which travel in a comma-separated header.
    package static func isAllowedInSignal(_ scalar: Unicode.Scalar) -> Bool {
        switch scalar {
        case "a"..."z", "A"..."Z", "0"..."9", "_", "-", ".", ":": true
        default: false
        }
    }
}
