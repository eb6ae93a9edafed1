import Foundation
import HallmarkCore
import HallmarkPKCS11
import HallmarkVerifier
import HallmarkWire

extension Doctor {
    /// Tries the PIN once. There is no check if neither an HSM nor a certificate chain is in use.
    static func checkSigning(settings: Settings, roots: TrustRoots, deployment: Deployment?, at now: Date) async
        -> [Check]
    {
        let hsm = settings.rules.signing.map(PKCS11HSM.init)
        do {
            let chains = try settings.rules.certificateChains()
            // The database's own check reports a master secret that does not open it.
            let stored = deployment.flatMap { deployment in
                try? SigningCheck(
                    deployment,
                    with: KeyringSettings(secrets: Storage(settings).secrets(), roots: roots, hsm: hsm, chains: chains),
                    at: now)
            }
            let labels = Set((stored?.hsmLabels ?? []) + [hsm?.wantedKeyLabel].compactMap { $0 }).sorted()
            var warnings = stored?.warnings ?? []
            for label in labels where try await hsm?.examineKey(labelled: label).isExtractable == true {
                warnings.append("The key \(label.quoted) can be extracted from the HSM. Rotate to one that cannot.")
            }
            try await stored?.requireEachSigns()
            guard warnings.isEmpty else { return warnings.map { Check("signing", .warning, $0) } }
            guard labels.isEmpty else {
                let names = labels.map(\.quoted).joined(separator: " and ")
                return [Check("signing", .ok, "The HSM accepts the PIN, and signs with \(names).")]
            }
            return chains.isEmpty ? [] : [Check("signing", .ok, "The certificate chains can be read.")]
        } catch {
            return [Check("signing", .fault, "\(error)")]
        }
    }
}
