public import Foundation
import HallmarkCrypto
public import HallmarkWire

/// Emulates App Attest on one phone, with one key. Its evidence has the form of real evidence, but its
/// certificates lead to a ``TestAuthority``, so a verifier that trusts Apple refuses it.
///
/// Unlike Apple it will attest a key any number of times. Its encoded form holds private keys.
public struct TestPhone: Sendable, Codable {
    /// The App ID of the app that it runs.
    public var appID: String
    /// The environment that its key lives in.
    public var environment: AppAttestEnvironment
    /// The OS version that its certificate states.
    public var osVersion = "26.1"
    /// The OS build that its certificate states.
    public var osBuild = "23B85"
    /// Whether it is a Mac, with its protections on, rather than an iPhone.
    public var isMac = false
    /// The category that it reports, as iOS 27 does. With nil it sends no extensions, as older systems do.
    public var category: ValidationCategory?
    /// The `CFBundleVersion` that it reports along with ``category``. A Mac reports none.
    public var bundleVersion = "1"
    /// With false, it sends extensions without their flag, as early builds of iOS 27 did and a modified app can.
    public var flagsExtensions = true
    /// The counter of its last assertion. Set it to skip counters or to send them out of order.
    public var counter: UInt32 = 0

    // Saved phones must stay readable, so a new stored property must be optional. Add it to `CodingKeys` too.
    /// Values that share this name are keys of one phone.
    package var device: String?
    let key: PrivateKey
    let authority: TestAuthority

    private enum CodingKeys: String, CodingKey {
        case appID, environment, osVersion, osBuild, isMac, category, bundleVersion, flagsExtensions, counter
        case device, key, authority
    }

    /// Makes a phone with a new key, as `generateKey` does.
    public init(appID: String, authority: TestAuthority, environment: AppAttestEnvironment = .production) throws {
        self.appID = appID
        self.authority = authority
        self.environment = environment
        key = try PrivateKey()
    }

    /// Apple's key ID, as bytes. `generateKey` returns it in base64.
    public var keyID: Data { sha256(key.point) }

    /// An uncompressed P-256 point of 65 bytes.
    public var publicKey: Data { key.point }

    /// What `attestKey` would return at the time `now`.
    public func attest(clientDataHash: Data, flaw: Flaw? = nil, at now: Date = Date()) throws -> Data {
        try EvidenceBuilder(phone: self, flaw: flaw).attestation(clientDataHash: clientDataHash, at: now)
    }

    /// What `generateAssertion` would return. It advances ``counter``.
    public mutating func assert(clientDataHash: Data, flaw: Flaw? = nil) throws -> Data {
        if flaw != .repeatedCounter { counter &+= 1 }
        return try EvidenceBuilder(phone: self, flaw: flaw).assertion(clientDataHash: clientDataHash)
    }

    /// What Apple's risk metric service would return for this key at the time `now`.
    public func refreshedReceipt(riskMetric: Int, flaw: Flaw? = nil, at now: Date = Date()) throws -> Data {
        try EvidenceBuilder(phone: self, flaw: flaw).refreshedReceipt(riskMetric: riskMetric, at: now)
    }

    /// What the app passes to Apple for `clientData`: its SHA-256.
    public static func clientDataHash(of clientData: Data) -> Data { sha256(clientData) }
}
