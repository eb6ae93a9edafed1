import Foundation
import HallmarkAndroid
import HallmarkCore
import HallmarkVerifier
import HallmarkWire

/// The `android` setting, which all Android apps share.
package struct AndroidSettings: Sendable, Equatable {
    /// Paths of PEM files, whose keys are trusted beside Google's.
    package var extraRootFiles: [String] = []
    /// Nil for the default, which ``ServiceRules/statusListSource(under:)`` gives.
    package var statusList: StatusListSource?

    static let fields = ["extra_roots", "status_list"]

    mutating func set(_ name: String, to value: SettingValue) throws {
        switch name {
        case "extra_roots": extraRootFiles = try value.list().map { try $0.path() }
        case "status_list": statusList = try StatusListSource(value)
        default: throw value.isUnknown(name, among: Self.fields)
        }
    }

    /// Google's roots or the test root, and the keys in `extra_roots`.
    func roots(under trusted: TrustRoots) throws -> AndroidRoots {
        try extraRootFiles.reduce(trusted.android) { roots, path in
            do { return try roots.adding(pem: Files.readText(path)) } catch {
                throw SettingError("android.extra_roots: \(path.printable): \(error)")
            }
        }
    }
}

extension AndroidAppSettings {
    package static let idForm = "android: and a package name, such as android:com.example.app"

    package static func isValid(id: String) -> Bool {
        guard Platform(appID: id) == .android else { return false }
        let segments = id.dropFirst(Platform.androidPrefix.count).split(
            separator: ".", omittingEmptySubsequences: false)
        guard segments.count >= 2 else { return false }
        return segments.allSatisfy { segment in
            segment.first?.isLetter == true
                && segment.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || $0 == "_") }
        }
    }

    init(_ item: SettingValue, id: String) throws {
        self.init(id: id, signers: [])
        for (name, value) in try item.members(example: "{ id: …, signers: […] }") {
            switch name {
            case "id": break
            case "signers": signers = try value.list().map(Self.signer)
            case "development_signers": developmentSigners = try value.list().map(Self.signer)
            case "play_integrity": playIntegrity = try PlayIntegrityKeys(value)
            case _ where OAuthClient.fields.contains(name): break
            default:
                let names = ["id", "signers", "development_signers", "play_integrity"]
                throw value.isUnknown(name, among: names + OAuthClient.fields)
            }
        }
        guard Set(signers).isDisjoint(with: developmentSigners) else {
            throw SettingError("\(item.place) has one digest in both signers and development_signers. Keep it in one.")
        }
    }

    func requireSigner(at place: String) throws {
        guard signers.isEmpty, developmentSigners.isEmpty else { return }
        throw SettingError(
            "\(place): \(id) has no signer, and anyone can use a package name. In the settings file, write "
                + "{ id: \"\(id)\", signers: [\"<SHA-256 of its signing certificate>\"] }.")
    }

    private static func signer(from value: SettingValue) throws -> Data {
        let text = try value.parsed(as: "the SHA-256 of a signing certificate, in quotes") { $0 }
        do { return try AndroidApp.signer(parsing: text) } catch let error as VerificationError {
            throw SettingError("\(value.place): \(error.reason)")
        }
    }
}
