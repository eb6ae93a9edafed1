package import HallmarkCore

/// The `signing` setting, and its PIN.
package struct PKCS11Settings: Sendable, Equatable {
    package static let pinVariable = "HALLMARK_PKCS11_PIN"

    /// The path of the library.
    package let module: String
    /// The token's label.
    package let token: String
    /// The label of the key that should sign. Nil to move to a key in the database.
    package let key: String?
    /// Commands that sign nothing, such as a backup, run without it.
    package var pin: Secret?

    package init(module: String, token: String, key: String?) {
        self.module = module
        self.token = token
        self.key = key
    }

    package func requiredPIN() throws -> Secret {
        guard let pin else { throw HSMError("signing needs the HSM's PIN. Put it in \(Self.pinVariable).") }
        return pin
    }
}
