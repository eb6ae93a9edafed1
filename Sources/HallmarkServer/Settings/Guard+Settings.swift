import HallmarkApple
import HallmarkCore
import HallmarkWire

extension Guard {
    private enum Proxy: String, CaseIterable { case envoy }

    static func all(from value: SettingValue) throws -> [String: Guard] {
        let members = try value.members(example: "{ api: { level: \"token\" } }")
        return try members.reduce(into: [:]) { guards, member in
            // The name goes into a URL, and into the configuration of proxies.
            let isPlain = member.name.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber || "-_".contains($0)) }
            guard isPlain, (1...64).contains(member.name.count) else {
                throw SettingError("\(member.value.place): a guard's name is 1 to 64 letters, digits, - and _.")
            }
            guards[member.name] = try Guard(member.value)
        }
    }

    private init(_ item: SettingValue) throws {
        let members = try item.members(example: "{ level: \"token\" }")
        self.init(level: .token)
        for (name, value) in members {
            switch name {
            case "level": level = try value.choice(Level.self)
            case "apps": apps = Set(try value.list(allowingNone: false).map(ServiceRules.appID))
            case "accept": kinds.formUnion(try value.list().map(Self.kind))
            case "body": body = try value.choice(BodyCheck.self)
            case "proxy": isBehindEnvoy = try value.choice(Proxy.self) == .envoy
            case "default_mode": defaultMode = try value.choice(Mode.self)
            case "mode", "enforce_percent", "enforce_only":
                throw SettingError("\(value.place) belongs in the policy, where it can change while the service runs.")
            default: throw value.isUnknown(name, among: ["level", "apps", "accept", "body", "proxy", "default_mode"])
            }
        }
        guard members.contains(where: { $0.name == "level" }) else {
            throw SettingError("\(item.place) needs a level: token, proof or assertion.")
        }
        // A body that a proxy has stripped looks like an empty one, so this setting has no default.
        guard level == .token || body != nil else {
            throw SettingError(
                "\(item.place) must say who compares the body with what was signed. Set body to \"forwarded\" if the service "
                    + "gets it (the backend libraries, /v1/verify, Traefik, Envoy), or to \"backend_checks\" if the backend compares "
                    + "\(HeaderName.bodyHash) (nginx, Caddy).")
        }
    }

    private static func kind(from value: SettingValue) throws -> TokenKind {
        try value.parsed(as: "one of \(TokenKind.all.map(\.rawValue).joined(separator: ", "))") { text in
            TokenKind.all.first { $0.rawValue == text.lowercased() }
        }
    }
}
