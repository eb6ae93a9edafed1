import HallmarkCore

/// The schema's history. A released migration never changes: add another.
enum SQLiteSchema {
    /// "Hmrk", which marks the file as ours.
    private static let applicationID: Int64 = 0x486D_726B

    /// The schema's version is how many of these have run. Times are Unix seconds.
    static let migrations: [StaticString] = [
        """
        PRAGMA application_id = 0x486D726B;

        CREATE TABLE deployment (
            only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
            test_root TEXT
        ) STRICT;

        CREATE TABLE signing_keys (
            id TEXT PRIMARY KEY,
            sealed BLOB NOT NULL,
            created_at INTEGER NOT NULL
        ) STRICT;

        CREATE TABLE instances (
            id BLOB PRIMARY KEY,
            app_id TEXT NOT NULL,
            public_key BLOB NOT NULL,
            auth_key BLOB,
            account TEXT,
            environment TEXT NOT NULL,
            attested_category INTEGER,
            certified_os_version TEXT,
            chain_key_hashes BLOB NOT NULL,
            has_valid_receipt INTEGER NOT NULL,
            enrolled_at INTEGER NOT NULL,
            highest_counter INTEGER NOT NULL,
            seen_below INTEGER NOT NULL,
            model TEXT NOT NULL,
            os TEXT,
            os_version TEXT NOT NULL,
            os_build TEXT,
            app_version TEXT,
            signals TEXT NOT NULL,
            category INTEGER,
            reported_at INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;

        -- Apart from instances, whose rows are ten times smaller and rewritten at every renewal.
        CREATE TABLE receipts (
            instance_id BLOB PRIMARY KEY,
            receipt BLOB NOT NULL,
            received_at INTEGER NOT NULL
        ) STRICT;

        -- The time comes first, so that new rows share pages and old ones leave from one end.
        CREATE TABLE spent_challenges (
            issued_at INTEGER NOT NULL,
            instance_id BLOB NOT NULL,
            nonce BLOB NOT NULL,
            PRIMARY KEY (issued_at, instance_id, nonce)
        ) STRICT, WITHOUT ROWID;
        """
    ]

    /// Returns the schema's version. It writes nothing, so a file that it refuses stays untouched.
    @discardableResult
    static func requireKnown(_ connection: SQLiteConnection, latest: Int = migrations.count) throws -> Int {
        // One statement, so that a migration by another process is seen whole or not at all.
        let (version, owner, objects) =
            try connection.first(
                """
                SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
                FROM pragma_user_version, pragma_application_id
                """
            ) { (Int(try $0.next(Int64.self)), try $0.next(Int64.self), try $0.next(Int64.self)) } ?? (0, 0, 0)
        guard owner == applicationID && version > 0 || (version, owner, objects) == (0, 0, 0) else {
            throw StoreError("it belongs to another program")
        }
        guard version <= latest else {
            throw StoreError("a newer Hallmark made it (schema \(version), where this one knows \(latest)), so upgrade")
        }
        return version
    }

    /// Runs what is missing in one transaction, so that processes which start together migrate once.
    static func migrate(_ connection: SQLiteConnection, through migrations: [StaticString] = migrations) throws {
        try connection.transaction {
            let version = try requireKnown(connection, latest: migrations.count)
            guard version < migrations.count else { return }
            for migration in migrations[version...] { try connection.execute(script: migration) }
            try connection.setUserVersion(migrations.count)
        }
    }
}
