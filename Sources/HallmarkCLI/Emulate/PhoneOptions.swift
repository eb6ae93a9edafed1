import HallmarkWire

extension Option {
    static let state = Option(
        "state", "DIR", help: "The folder that keeps the phones (default: \(StateFolder.defaultPath)).")
    static let phone = Option("phone", "NAME", help: "Which of the folder's phones (default: default).")

    static let ofPhone = [
        state, phone,
        Option(
            "app", "APP_ID", help: "A new phone's app, such as ABCDE12345.com.example.app or android:com.example.app."),
        Option("environment", "NAME", help: "A new phone's environment: production (the default) or development."),
        Option("no-auth-key", help: "Give a new phone no auth key."),
        Option("model", "MODEL", help: "Such as iPhone17,1 or 'Pixel 9'. A name with Mac in it makes a Mac."),
        Option("os-version", "VERSION", help: "Such as 26.1."),
        Option("app-version", "VERSION", help: "Such as 1.4.0."),
        Option("category", "N", help: "Report this validation category, as iOS 27 does. 4 is the App Store."),
        Option(
            "fact", "NAME=VALUE", repeatable: true,
            help: "What an Android phone certifies. `hallmark emulate --help` lists them."),
        Option(
            "flaw", "NAME", help: "Make the evidence faulty in one way, this once. `hallmark emulate flaws` lists them."
        ),
    ]
}

extension Arguments {
    func stateFolder() throws -> StateFolder { try StateFolder(at: self["state"] ?? StateFolder.defaultPath) }

    /// Refuses a flaw that this command would ignore, because a test could then pass for the wrong reason.
    func flaw<Kind: CustomStringConvertible>(among usable: [Kind]) throws -> Kind? {
        guard let name = self["flaw"] else { return nil }
        if let flaw = usable.first(where: { $0.description == name }) { return flaw }
        throw UsageError(
            "This command has no flaw \(name.quoted). \(Spelling.advice(for: name, among: usable.map(\.description)))")
    }
}
