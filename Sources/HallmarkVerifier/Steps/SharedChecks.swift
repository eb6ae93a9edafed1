import Foundation
import HallmarkCrypto
import HallmarkWire

/// The steps that attestations and assertions have in common.
extension AppAttestVerifier {
    /// `stated` is the App ID that the certificate states as text. It is used only in the error message.
    func requireApp(of data: AuthenticatorData, stated: @autoclosure () -> String?) throws {
        guard data.appIDHash != appIDHash else { return }
        let actual = stated().flatMap { sha256(Data($0.utf8)) == data.appIDHash ? $0 : nil }
        throw VerificationError(.wrongApp, "The evidence " + mismatch(with: actual))
    }

    func mismatch(with actual: String?) -> String {
        let sentence = "is for \(actual?.quoted ?? "another App ID"), but \(appID.quoted) is expected."
        guard let actual, actual.drop(while: { $0 != "." }) == appID.drop(while: { $0 != "." }) else { return sentence }
        return sentence + " Only the prefix differs: another team signed it, or the App ID prefix is not the team ID."
    }

    func requireCategory(of data: AuthenticatorData, signedWith hash: ClientDataHash) throws {
        // A client could hide the extensions by moving them to the front of the hash: the signed bytes stay the same.
        if data.extensionsAreTrusted, data.extensions.build.category == nil, hash.bytes.count > 32 {
            throw VerificationError(.wrongCategory, "The flags promise a validation category, and there is none.")
        }
        guard let found = data.trustedBuild.category, !categories.contains(found) else { return }
        let accepted = categories.sorted { $0.rawValue < $1.rawValue }.map(\.description).joined(separator: ", ")
        throw VerificationError(.wrongCategory, "The app's validation category is \(found). Accepted: \(accepted).")
    }

    func requireBundleVersion(of data: AuthenticatorData) throws {
        guard let found = data.trustedBuild.bundleVersion, !acceptsBundleVersion(found) else { return }
        throw VerificationError(.updateRequired, "The app's bundle version \(found.quoted) is not accepted.")
    }
}

extension AuthenticatorData {
    func nonce(with clientDataHash: ClientDataHash) -> Data { sha256(bytes + clientDataHash.bytes) }
}

extension CertificatePath {
    func requireValid(at now: Date, or code: ErrorCode) throws {
        guard let validity = try validity() else {
            throw VerificationError(code, "There is no time at which all of the certificates are valid.")
        }
        guard validity.contains(now) else {
            throw VerificationError(
                code,
                "The certificates are valid from \(validity.lowerBound.rfc3339) to \(validity.upperBound.rfc3339), "
                    + "but the time of the check is \(now.rfc3339).")
        }
    }
}
