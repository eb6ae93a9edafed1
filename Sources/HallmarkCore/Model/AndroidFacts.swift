package import Foundation
import HallmarkWire

/// The facts about an Android instance that an update changes, and that a later chain may therefore replace.
/// Its JSON is a stored format.
package struct AndroidFacts: Sendable, Equatable, Codable {
    package struct LaterChain: Sendable, Equatable, Codable {
        package let serials: [String]
        package let keyHashes: [Data]

        private enum CodingKeys: String, CodingKey {
            case serials
            case keyHashes = "key_hashes"
        }

        package init(serials: [String], keyHashes: [Data]) {
            self.serials = serials
            self.keyHashes = keyHashes
        }
    }

    /// For example, `8.1.0`. Some phones certify none.
    package var osVersion: String?
    /// Each patch level is a month, written `YYYYMM`.
    package var osPatchLevel: Int?
    package var vendorPatchLevel: Int?
    package var bootPatchLevel: Int?
    package var versionCode: Int64
    /// Nil if the app had no Play Integrity keys.
    package var playIntegrity: PlayIntegrityResult?
    /// Set if these facts came from a later chain than the enrolment's. They are forged if a key in it has leaked.
    package var laterChain: LaterChain?
    private let certifiedAtSeconds: Int64

    private enum CodingKeys: String, CodingKey {
        case osVersion = "os_version"
        case osPatchLevel = "os_patch_level"
        case vendorPatchLevel = "vendor_patch_level"
        case bootPatchLevel = "boot_patch_level"
        case versionCode = "version_code"
        case playIntegrity = "play_integrity"
        case laterChain = "later_chain"
        case certifiedAtSeconds = "certified_at"
    }

    package init(versionCode: Int64, certifiedAt: Date) {
        self.versionCode = versionCode
        certifiedAtSeconds = certifiedAt.unixSeconds
    }

    /// When the service issued the challenge that the chain covers.
    package var certifiedAt: Date { Date(unixSeconds: certifiedAtSeconds) }
}
