package import Foundation

/// What Android's key attestation has certified about a key. Its JSON is a stored format.
package struct AndroidAttributes: Sendable, Equatable, Codable {
    package enum SecurityLevel: String, Sendable, Codable, CaseIterable { case tee, strongbox }

    package enum BootState: String, Sendable, Codable, CaseIterable {
        case verified, unverified, failed
        case selfSigned = "self_signed"
    }

    package enum Provisioning: String, Sendable, Codable, CaseIterable { case factory, remote }

    /// What the bootloader told the secure hardware.
    package struct Boot: Sendable, Equatable, Codable {
        package var state: BootState
        package var isLocked: Bool
        /// Identifies the key that signed the OS. Some phones give only zeros.
        package var key: Data

        private enum CodingKeys: String, CodingKey {
            case state, key
            case isLocked = "locked"
        }

        package init(state: BootState, isLocked: Bool, key: Data) {
            self.state = state
            self.isLocked = isLocked
            self.key = key
        }
    }

    package var securityLevel: SecurityLevel
    package var boot: Boot
    package var provisioning: Provisioning
    /// The serials between the leaf and the root, as the status list spells them.
    package var serials: [String]
    /// The SHA-256 of the app's signing certificate.
    package var signer: Data
    /// Whether the settings listed that signer as a development signer.
    package var isDevelopment: Bool
    /// These are certified only if the app asked for them.
    package var brand: String?
    package var model: String?
    package private(set) var facts: AndroidFacts
    /// The highest OS patch level that any chain of this instance has certified.
    package private(set) var highestPatchLevel: Int?

    private enum CodingKeys: String, CodingKey {
        case boot, provisioning, serials, signer, brand, model, facts
        case securityLevel = "security_level"
        case isDevelopment = "development"
        case highestPatchLevel = "highest_patch_level"
    }

    package init(
        securityLevel: SecurityLevel, boot: Boot, provisioning: Provisioning, serials: [String], signer: Data,
        isDevelopment: Bool, facts: AndroidFacts
    ) {
        self.securityLevel = securityLevel
        self.boot = boot
        self.provisioning = provisioning
        self.serials = serials
        self.signer = signer
        self.isDevelopment = isDevelopment
        self.facts = facts
        highestPatchLevel = facts.osPatchLevel
    }

    package mutating func refresh(with fresh: AndroidFacts) {
        let earlier = facts.playIntegrity
        facts = fresh
        // Otherwise Google's outage would cost an instance its good verdicts, and a phone could drop its bad ones.
        if earlier?.status == .valid, let status = fresh.playIntegrity?.status, status != .valid {
            facts.playIntegrity = earlier
        }
        highestPatchLevel = [highestPatchLevel, fresh.osPatchLevel].compactMap { $0 }.max()
    }
}
