public import Foundation

/// App Attest, DeviceCheck and the phone's cryptography.
///
/// Throw ``PlatformError`` for Apple's errors. A call need not time out, because the SDK applies its own timeouts.
public protocol AttestationPlatform: Sendable {
    /// Whether App Attest can be used here.
    var isSupported: Bool { get }

    /// Makes an App Attest key, and returns its ID in base64.
    func generateKey() async throws -> String
    /// Asks Apple to attest a key.
    func attestKey(_ keyID: String, clientDataHash: Data) async throws -> Data
    /// Signs with an attested key.
    func generateAssertion(_ keyID: String, clientDataHash: Data) async throws -> Data
    /// Makes a DeviceCheck token.
    func generateDeviceToken() async throws -> Data

    /// Makes a P-256 signing key.
    func makeAuthKey() throws -> AuthKey
    /// Signs the SHA-256 of `message`, and returns the 64 bytes of r and s.
    func sign(_ message: Data, with key: AuthKey) throws -> Data
    /// Hashes `data`.
    func sha256(_ data: Data) -> Data
}

/// A signing key in a form that the SDK can store.
public struct AuthKey: Sendable, Codable, Equatable {
    /// Whatever the platform needs to use the key again.
    public let handle: Data
    /// An uncompressed P-256 point.
    public let publicKey: Data

    private enum CodingKeys: String, CodingKey {
        case handle, publicKey
    }

    /// Makes a key from its handle and public key.
    public init(handle: Data, publicKey: Data) {
        self.handle = handle
        self.publicKey = publicKey
    }
}

/// One of Apple's `DCError` codes.
public struct PlatformError: Error, Sendable, Hashable {
    /// The raw value of `DCError.Code`.
    public let code: Int

    /// Holds any code.
    public init(code: Int) { self.code = code }

    /// A general failure. If it persists, the key is dead.
    public static let unknownSystemFailure = PlatformError(code: 0)
    /// App Attest or DeviceCheck is not available here.
    public static let featureUnsupported = PlatformError(code: 1)
    /// In practice, a key that did not survive a reinstall or a restore.
    public static let invalidInput = PlatformError(code: 2)
    /// The key is dead, or was attested before.
    public static let invalidKey = PlatformError(code: 3)
    /// Apple's attestation service is temporarily unavailable.
    public static let serverUnavailable = PlatformError(code: 4)

    var name: String {
        let names = ["unknownSystemFailure", "featureUnsupported", "invalidInput", "invalidKey", "serverUnavailable"]
        return names.indices.contains(code) ? names[code] : "apple_\(code)"
    }
}
