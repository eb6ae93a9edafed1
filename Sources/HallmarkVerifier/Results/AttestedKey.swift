public import Foundation
public import HallmarkWire

/// A key that Apple attests was made by the app, in a genuine phone. Only a successful verification creates one.
///
/// Store ``publicKey`` under ``id``, with a counter of 0. Refuse a key that another user already holds.
public struct AttestedKey: Sendable {
    /// Apple's key ID: the SHA-256 of ``publicKey``.
    public let id: Data
    /// An uncompressed P-256 point of 65 bytes.
    public let publicKey: Data
    /// The environment that the key lives in.
    public let environment: AppAttestEnvironment
    /// The OS at the time of attestation, as Apple's certificate states it.
    public let system: AttestedSystem
    /// What the OS vouches for about the app's build.
    public let build: AppBuild
    /// The verified receipt. It is nil only if ``ReceiptRule/isRequired`` is false.
    public package(set) var receipt: Receipt?
    /// Why ``receipt`` is nil.
    public internal(set) var receiptError: VerificationError?

    /// Whether the key is from the development environment, or a development-signed build made it. Test this rather
    /// than ``environment``: such a build can be entitled to production.
    public var isDevelopment: Bool { environment == .development || build.category == .development }

    /// The SHA-256 of each SubjectPublicKeyInfo from the leaf to the root.
    package let chainKeyHashes: [Data]
}

/// The OS that Apple's certificate states. Apple does not document this, so any part may be absent.
public struct AttestedSystem: Sendable, Equatable {
    /// Such as `26.3`.
    public let version: String?
    /// Such as `23D127`. Seen from iOS 16.5.
    public let build: String?
    /// `iphoneos` or `macosx`. Seen from iOS 18.
    public let platform: String?
}

/// What the OS vouches for about the app's build. Before iOS 27 and macOS 27, every property is nil.
///
/// A modified app on an older OS can append such facts itself, but cannot set the flag which says that the OS added
/// them. Facts without that flag never appear here.
public struct AppBuild: Sendable, Equatable {
    /// How the app was signed.
    public internal(set) var category: ValidationCategory?
    /// The app's `CFBundleVersion`. Macs have not been seen to send it.
    public internal(set) var bundleVersion: String?
}
