import Foundation
import HallmarkCore
import HallmarkPKCS11
import HallmarkWire

extension PKCS11Settings {
    init(_ value: SettingValue) throws {
        let example = "{ module: \"/usr/lib/softhsm/libsofthsm2.so\", token: \"hallmark\", key: \"tokens-1\" }"
        let names = ["module", "token", "key"]
        let members = Dictionary(uniqueKeysWithValues: try value.members(example: example))
        if let pin = members["pin"] {
            throw SettingError("\(pin.place) does not belong in the settings. Put the PIN in \(Self.pinVariable).")
        }
        for (name, member) in members.sorted(by: { $0.key < $1.key }) where !names.contains(name) {
            throw member.isUnknown(name, among: names)
        }
        guard let module = members["module"], let token = members["token"] else {
            throw SettingError("\(value.place) needs a module and a token, as in \(example).")
        }
        try self.init(module: module.path(), token: Self.label(from: token), key: members["key"].map(Self.label))
    }

    /// White space around the PIN is ignored, because a newline from a file would count as a wrong try.
    mutating func readPIN(from variables: [String: String]) {
        let text = variables[Self.pinVariable]?.trimmed ?? ""
        pin = text.isEmpty ? nil : Secret(text)
    }

    private static func label(from value: SettingValue) throws -> String {
        try value.parsed(as: "a label of 1 to 255 bytes") { (1...255).contains($0.utf8.count) ? $0 : nil }
    }
}

extension ServiceRules {
    /// Reads the files of `signing_certificates`.
    func certificateChains() throws -> [CertificateChain] {
        try certificateFiles.map { path in
            do { return try CertificateChain(pem: Files.readText(path)) } catch let error as StartError {
                throw SettingError("signing_certificates: \(path.printable): \(error).")
            } catch {
                throw SettingError("signing_certificates: \(error)")
            }
        }
    }
}

extension Components {
    /// A replica that could never sign must not start, or a rolling restart would replace every replica that can.
    func requireSigningSettings() throws {
        if let signing = rules.signing {
            do { _ = try signing.requiredPIN() } catch { throw SettingError("\(error)") }
        } else if let label = config.lastKnown.signingCheck(at: clock()).hsmLabels.first {
            throw SettingError(
                "The signing key \(label.quoted) is in an HSM, but signing is not set. Keep it until another key signs."
            )
        }
    }
}
