import Foundation
import HallmarkWire

/// The bytes that the phone signs, laid out as in WebAuthn.
///
/// They are read by the kind of message and by length, never by flags: Apple sets the credential flag in
/// assertions, which have no credential, and early builds of iOS 27 sent extensions without their flag.
struct AuthenticatorData {
    let bytes: Data
    let appIDHash: Data
    let flags: UInt8
    let counter: UInt32
    let extensions: Extensions

    private static let extensionDataFlag: UInt8 = 0x80

    /// `readCredential` takes what lies between the counter and the extensions.
    init(parsing bytes: Data, readCredential: (inout ByteReader) throws -> Void = { _ in }) throws {
        var input = ByteReader(bytes)
        self.bytes = bytes
        appIDHash = try input.take(32)
        flags = UInt8(try input.number(ofLength: 1))
        counter = UInt32(try input.number(ofLength: 4))
        try readCredential(&input)
        extensions = input.remaining == 0 ? Extensions() : try Extensions(CBOR(takingFrom: &input))
        try input.requireEnd()
    }

    /// The signature does not mark where these bytes end and the client data hash begins, so a modified app can append
    /// extensions of its own. It cannot set the flag, so only flagged extensions are trusted.
    var extensionsAreTrusted: Bool { flags & Self.extensionDataFlag != 0 }

    var trustedBuild: AppBuild { extensionsAreTrusted ? extensions.build : AppBuild() }
}

extension AuthenticatorData {
    /// What iOS 27 and macOS 27 append. Unknown keys are skipped.
    struct Extensions {
        var build = AppBuild()
        var codeDirectoryHash: Data?
        var codeDirectoryHashType: UInt8?

        init() {}

        init(_ map: CBOR) throws {
            guard case .map = map else { throw FormError("ends in something other than a map of extensions") }
            build.category = try map["apple_validation_category_01"].map(Self.category)
            build.bundleVersion = try map["apple_bundle_version_01"].map { value in
                guard let version = value.text else { throw FormError("has a bundle version that is not text") }
                return version
            }
            codeDirectoryHash = map["apple_cd_hash_hash_01"]?.bytes
            codeDirectoryHashType = map["apple_cd_hash_type_01"]?.bytes?.first
        }

        /// Apple documents a UInt32, and phones send it as four little-endian bytes.
        private static func category(_ value: CBOR) throws -> ValidationCategory {
            if let bytes = value.bytes, bytes.count == 4 {
                return ValidationCategory(rawValue: bytes.reversed().reduce(0) { $0 << 8 | UInt32($1) })
            }
            if case .integer(let number) = value, let category = UInt32(exactly: number) {
                return ValidationCategory(rawValue: category)
            }
            throw FormError("has a validation category that is not a 32-bit number")
        }
    }
}
