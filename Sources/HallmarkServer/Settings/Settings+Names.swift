import Foundation
import HallmarkApple
import HallmarkCore
import HallmarkHTTP
import HallmarkPKCS11
import HallmarkStorage
import HallmarkWire

/// Each setting's name, and how its value is read.
extension Settings {
    static let names = [
        "apps", "guards", "apple", "android", "url", "listen", "private_listen", "data", "secret_file",
        "trusted_proxies",
        "token_lifetime", "signing_key_lead", "outage_grace", "drain_seconds", "keep_alive_seconds", "max_connections",
        "routes",
        "attestation_window", "clock_skew", "reattest_per_second", "database", "new_secret_file", "tls_certificate",
        "tls_key", "private_tls", "requests_per_address", "requests_per_instance", "idle_days", "token_type",
        "activity_days", "webhooks", "signing", "signing_certificates",
    ]

    mutating func set(_ name: String, to value: SettingValue) throws {
        switch name {
        case "apps": try rules.setApps(to: value)
        case "guards": rules.guards.merge(try Guard.all(from: value)) { $1 }
        case "routes": rules.routes = try GuardRoute.all(from: value)
        case "apple":
            for (field, member) in try value.members(example: "{ team_id: …, key_id: …, key_file: … }") {
                try apple.set(field, to: member)
            }
        case _ where name.hasPrefix("apple_"): try apple.set(String(name.dropFirst("apple_".count)), to: value)
        case "android":
            for (field, member) in try value.members(example: "{ status_list: … }") {
                try rules.android.set(field, to: member)
            }
        case "environment":
            let environments = try AppleApp.environments(from: value)
            for index in rules.apps.indices { rules.apps[index].environments = environments }
        case "url":
            rules.urls = try value.list(allowingNone: false).map {
                try $0.parsed(
                    as: "a URL such as https://attest.example.com, with no query", ServiceURL.init(validating:))
            }
        case "listen": listen = try value.parsed(as: "HOST:PORT, such as 0.0.0.0:8080", ListenAddress.init)
        case "private_listen":
            privateListen = try value.parsed(as: "HOST:PORT, such as 127.0.0.1:8081", ListenAddress.init)
        case "data":
            // An image or a shell can set the variable unnoticed. Each replica would then have a database of its own, and
            // accept what the others have accepted.
            guard database == nil || value.source == .flags else {
                throw SettingError(
                    "\(value.place) would override the database setting with a local file. Remove one of them.")
            }
            if database != nil { warnings.append("database has no effect, because \(value.place) is given.") }
            database = nil
            dataFolder = try value.path()
        case "database": database = try value.parsed(as: Self.databaseForm, isSecret: true, PostgresURL.init)
        case "new_secret_file": newSecretFile = try value.path()
        case "tls_certificate": tlsCertificateFile = try value.path()
        case "tls_key": tlsKeyFile = try value.path()
        case "private_tls": usesTLSPrivately = try value.bool()
        case "drain_seconds": drainSeconds = try Int(value.seconds(in: 0...300))
        case "keep_alive_seconds": keepAliveSeconds = try Int(value.seconds(in: 1...7200))
        case "max_connections": maxConnections = try value.number(in: 16...1_000_000)
        case "requests_per_address": requestsPerAddress = try value.number(in: 0...1_000_000)
        case "requests_per_instance": rules.requestsPerInstance = try value.number(in: 0...1_000_000)
        case "idle_days":
            rules.idleDays = try value.parsed(as: "0 for never, or a whole number from 30 to 36500") {
                Int($0).flatMap { $0 == 0 || (30...36_500).contains($0) ? $0 : nil }
            }
        case "activity_days": rules.activityDays = try value.number(in: 0...400)
        case "webhooks": rules.webhooks = try WebhookEndpoint.all(from: value)
        case "signing": rules.signing = try PKCS11Settings(value)
        case "signing_certificates": rules.certificateFiles = try value.list().map { try $0.path() }
        case "secret_file": secretFile = try value.path()
        case "trusted_proxies":
            trustedProxies = try value.list().map {
                try $0.parsed(as: "an address, or a block such as 10.0.0.0/8", IPRange.init)
            }
        case "token_lifetime": rules.tokenLifetime = try value.seconds(in: 60...86_400)
        case "signing_key_lead": rules.signingKeyLead = try value.seconds(in: 1...86_400)
        case "token_type":
            rules.tokenType = try value.parsed(as: "\(JWSType.token) or \(JWSType.plainToken)") { text in
                [JWSType.token, JWSType.plainToken].first { $0.lowercased() == text.lowercased() }
            }
        case "outage_grace": rules.outageGrace = try value.seconds(in: 0...86_400)
        case "attestation_window": rules.attestationWindow = try value.seconds(in: 300...86_400)
        case "clock_skew": rules.clockSkew = try value.seconds(in: 0...3600)
        case "reattest_per_second": rules.reattestPerSecond = try value.number(in: 1...100_000)
        default: throw value.isUnknown(name, among: Self.names)
        }
    }
}
