import HallmarkCore
import HallmarkStorage

extension Doctor {
    private static let hiddenFailovers = Check(
        "failover", .warning,
        "PostgreSQL does not show this user its write-ahead log's position, so a failover that loses commits goes "
            + "unnoticed. Grant the functions that docs/guides/operate.md lists, or use only failovers that lose nothing."
    )

    func checkDatabase() async -> (checks: [Check], found: DatabaseInfo?) {
        do {
            let storage = Storage(settings)
            try storage.requireFreeSpace()
            guard let found = try storage.examine() else {
                return (
                    [
                        Check(
                            "database", .warning,
                            "\(storage.name) holds none yet. The first start makes one; if it has started, check the settings."
                        )
                    ], nil
                )
            }
            guard !found.deployment.hasMoved else {
                return ([Check("database", .fault, "It has been moved to PostgreSQL. Set database.")], nil)
            }
            try KeyringSettings(secrets: storage.secrets(), roots: roots).requireOpens(found.deployment)
            let migration = found.needsMigration ? " The next start will migrate it, so back it up first." : ""
            return (
                [
                    Check(
                        "database", found.needsMigration ? .warning : .ok,
                        "\(storage.name) opens with the master secret.\(migration)")
                ] + Self.checkUpgrade(of: found.deployment, rules: settings.rules)
                    + (found.hidesFailovers ? [Self.hiddenFailovers] : [])
                    + Self.checkPolicy(found.policySource, rules: settings.rules), found
            )
        } catch {
            return ([Check("database", .fault, "\(error)")], nil)
        }
    }
}
