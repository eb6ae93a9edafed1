import HallmarkEmulator

/// One phone of a ``StateFolder``.
struct SavedPhone: Codable {
    var app: AnyEmulatedApp
    /// `service` is the last one that the phone called. `enrolledWith` is the last one that granted it a token.
    var service: String?
    var enrolledWith: String?
    /// By OAuth server.
    var wallets: [String: EmulatedWallet] = [:]

    private enum CodingKeys: String, CodingKey {
        case app, androidApp, service, enrolledWith, wallets
    }

    init(app: AnyEmulatedApp) { self.app = app }

    init(from decoder: any Decoder) throws {
        let values = try decoder.container(keyedBy: CodingKeys.self)
        app =
            try values.decodeIfPresent(EmulatedAndroidApp.self, forKey: .androidApp).map(AnyEmulatedApp.android)
            ?? .apple(values.decode(EmulatedApp.self, forKey: .app))
        service = try values.decodeIfPresent(String.self, forKey: .service)
        enrolledWith = try values.decodeIfPresent(String.self, forKey: .enrolledWith)
        wallets = try values.decodeIfPresent([String: EmulatedWallet].self, forKey: .wallets) ?? [:]
    }

    func encode(to encoder: any Encoder) throws {
        var values = encoder.container(keyedBy: CodingKeys.self)
        switch app {
        case .apple(let app): try values.encode(app, forKey: .app)
        case .android(let app): try values.encode(app, forKey: .androidApp)
        }
        try values.encodeIfPresent(service, forKey: .service)
        try values.encodeIfPresent(enrolledWith, forKey: .enrolledWith)
        if !wallets.isEmpty { try values.encode(wallets, forKey: .wallets) }
    }

    /// Only an Android phone needs format 2, so the first release still reads every other file.
    var format: Int {
        switch app {
        case .apple: 1
        case .android: 2
        }
    }
}
