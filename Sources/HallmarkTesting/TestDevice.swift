public import Foundation
public import HallmarkClient
import HallmarkCrypto
public import HallmarkWire

/// A phone for the SDK to run on, with App Attest's rules: a key is attested once, asserts only after that, and does
/// not survive a reinstall.
public final class TestDevice: AttestationPlatform {
    private struct State {
        var keys: [String: (phone: TestPhone, isAttested: Bool)] = [:]
        var failure: PlatformError?
    }

    private let name = UUID().uuidString
    private let appID: String
    private let authority: TestAuthority
    private let environment: AppAttestEnvironment
    private let now: @Sendable () -> Date
    private let state = Locked(State())
    private let authKeys = Locked<[Data: PrivateKey]>([:])
    package let keychain = MemoryStorage()
    package let files = MemoryStorage()

    /// Makes a phone with no keys and nothing stored.
    public convenience init(appID: String, authority: TestAuthority, environment: AppAttestEnvironment = .production) {
        self.init(appID: appID, authority: authority, environment: environment) { Date() }
    }

    /// `now` is Apple's clock.
    package init(
        appID: String, authority: TestAuthority, environment: AppAttestEnvironment, now: @escaping @Sendable () -> Date
    ) {
        self.appID = appID
        self.authority = authority
        self.environment = environment
        self.now = now
    }

    /// Options that run the SDK on this phone, with its storage in memory. Make a second `Hallmark` with them to
    /// simulate a relaunch.
    public var options: Hallmark.Options {
        var options = Hallmark.Options()
        options.platform = self
        options.keyStorage = keychain
        options.stateStorage = files
        options.locks = files
        options.signalSources = []
        options.app.bundleID = String(appID.drop { $0 != "." }.dropFirst())
        options.app.device = Device(
            model: "iPhone17,1", os: "iOS", osVersion: "26.1", osBuild: "23B85", appVersion: "1.0")
        return options
    }

    /// While set, every call to App Attest or DeviceCheck throws it.
    public var failure: PlatformError? {
        get { state.withLock { $0.failure } }
        set { state.withLock { $0.failure = newValue } }
    }

    /// Invalidates the keys and deletes the files. The Keychain stays, as it does on a phone.
    public func reinstall() {
        killKeys()
        files.erase()
    }

    package func killKeys() { state.withLock { $0.keys = [:] } }

    package func killAuthKeys() { authKeys.withLock { $0 = [:] } }

    /// Always true.
    public var isSupported: Bool { true }

    /// Makes a key.
    public func generateKey() throws -> String {
        if let failure { throw failure }
        var phone = try TestPhone(appID: appID, authority: authority, environment: environment)
        phone.device = name
        let id = phone.keyID.base64EncodedString()
        state.withLock { $0.keys[id] = (phone, false) }
        return id
    }

    /// Attests a key, once.
    public func attestKey(_ keyID: String, clientDataHash: Data) throws -> Data {
        try use(keyID, ifAttested: false) { try $0.attest(clientDataHash: clientDataHash, at: now()) }
    }

    /// Signs with an attested key.
    public func generateAssertion(_ keyID: String, clientDataHash: Data) throws -> Data {
        try use(keyID, ifAttested: true) { try $0.assert(clientDataHash: clientDataHash) }
    }

    /// Returns a new token each time. `hallmark emulate apple` recognises the phone by it, even after a reinstall.
    public func generateDeviceToken() throws -> Data {
        if let failure { throw failure }
        return try authority.deviceToken(for: name)
    }

    /// Makes a software key.
    public func makeAuthKey() throws -> AuthKey {
        let key = try PrivateKey()
        authKeys.withLock { $0[key.point] = key }
        return AuthKey(handle: key.point, publicKey: key.point)
    }

    /// Signs with a key that this phone made.
    public func sign(_ message: Data, with key: AuthKey) throws -> Data {
        guard let key = authKeys.withLock({ $0[key.handle] }) else { throw PlatformError.unknownSystemFailure }
        return try key.rawSignature(over: message)
    }

    /// Hashes `data`.
    public func sha256(_ data: Data) -> Data { HallmarkCrypto.sha256(data) }

    private func use(_ keyID: String, ifAttested: Bool, _ work: (inout TestPhone) throws -> Data) throws -> Data {
        try state.withLock { state in
            if let failure = state.failure { throw failure }
            guard var key = state.keys[keyID] else { throw PlatformError.invalidInput }
            guard key.isAttested == ifAttested else { throw PlatformError.invalidKey }
            defer { state.keys[keyID] = (key.phone, true) }
            return try work(&key.phone)
        }
    }
}
