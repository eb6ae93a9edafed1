import HallmarkCore

/// The schema's history. A released migration never changes: add another.
enum SQLiteSchema {
    /// "Hmrk", which marks the file as ours.
    private static let applicationID: Int64 = 0x486D_726B

    /// The schema number is how many of these have run. Times are Unix seconds.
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
        """,
        """
        ALTER TABLE instances RENAME TO old_instances;

        CREATE TABLE instances (
            id BLOB PRIMARY KEY,
            app_id TEXT NOT NULL,
            public_key BLOB NOT NULL,
            environment TEXT NOT NULL,
            chain_key_hashes BLOB NOT NULL,
            enrolled_at INTEGER NOT NULL,
            auth_key BLOB,
            attested_category INTEGER,
            certified_os_version TEXT,
            contradicted_certificate INTEGER NOT NULL,
            has_bad_receipt INTEGER NOT NULL,
            highest_counter INTEGER NOT NULL,
            seen_below INTEGER NOT NULL,
            last_seen_at INTEGER NOT NULL,
            hour_started_at INTEGER NOT NULL,
            assertions_in_hour INTEGER NOT NULL,
            largest_jump INTEGER NOT NULL,
            jumped_at INTEGER NOT NULL,
            model TEXT,
            os TEXT,
            os_version TEXT,
            os_build TEXT,
            app_version TEXT,
            signals TEXT,
            category INTEGER,
            reported_at INTEGER,
            first_model TEXT,
            highest_os_version TEXT,
            granted_at INTEGER,
            account TEXT,
            risk_metric INTEGER,
            risk_measured_at INTEGER,
            revoked_at INTEGER,
            refusal_code TEXT,
            refusal_detail TEXT,
            refusal_place TEXT,
            refused_at INTEGER
        ) STRICT, WITHOUT ROWID;

        INSERT INTO instances SELECT id, app_id, public_key, environment, chain_key_hashes, enrolled_at, auth_key,
            attested_category, certified_os_version, 0, 1 - has_valid_receipt, highest_counter, seen_below, reported_at,
            0, 0, 0, 0, model, os, os_version, os_build, app_version, signals, category, reported_at, model, os_version,
            reported_at, account, NULL, NULL, NULL, NULL, NULL, NULL, NULL
        FROM old_instances;
        DROP TABLE old_instances;
        CREATE INDEX instances_by_account ON instances (account) WHERE account IS NOT NULL;

        CREATE TABLE tombstones (
            id BLOB PRIMARY KEY,
            counter INTEGER NOT NULL,
            revoked_at INTEGER,
            deleted_at INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX tombstones_by_age ON tombstones (deleted_at) WHERE revoked_at IS NULL;

        CREATE TABLE spent_digests (
            digest BLOB PRIMARY KEY,
            kept_until INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX spent_digests_by_age ON spent_digests (kept_until);

        CREATE TABLE policies (
            version INTEGER PRIMARY KEY,
            applied_at INTEGER NOT NULL,
            actor TEXT NOT NULL,
            note TEXT NOT NULL,
            source TEXT NOT NULL
        ) STRICT;

        CREATE TABLE access_keys (
            id TEXT PRIMARY KEY,
            hash BLOB NOT NULL,
            name TEXT NOT NULL,
            role TEXT NOT NULL,
            created_at INTEGER NOT NULL,
            app_id TEXT,
            expires_at INTEGER
        ) STRICT;

        CREATE TABLE audit_trail (
            number INTEGER PRIMARY KEY,
            made_at INTEGER NOT NULL,
            actor TEXT NOT NULL,
            action TEXT NOT NULL,
            subject TEXT NOT NULL
        ) STRICT;

        -- Apart from receipts, so that rescheduling one does not rewrite its four kilobytes.
        CREATE TABLE receipt_queue (
            instance_id BLOB PRIMARY KEY,
            is_active INTEGER NOT NULL,
            due_at INTEGER,
            not_before INTEGER NOT NULL,
            expires_at INTEGER NOT NULL
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX receipt_queue_by_time ON receipt_queue (is_active, due_at);
        INSERT INTO receipt_queue SELECT instance_id, 0, received_at, received_at, received_at + 90 * 86400 FROM receipts;

        CREATE TABLE leases (
            name TEXT PRIMARY KEY,
            holder TEXT NOT NULL,
            ends_at INTEGER NOT NULL
        ) STRICT;

        ALTER TABLE deployment ADD generation INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE deployment ADD is_backup INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE deployment ADD has_moved INTEGER NOT NULL DEFAULT 0;
        """,
        """
        CREATE TABLE tallies (
            step INTEGER NOT NULL,
            started_at INTEGER NOT NULL,
            topic TEXT NOT NULL,
            name TEXT NOT NULL,
            outcome TEXT NOT NULL,
            total INTEGER NOT NULL,
            PRIMARY KEY (step, started_at, topic, name, outcome)
        ) STRICT, WITHOUT ROWID;
        """,
        """
        CREATE TABLE changes (
            number INTEGER PRIMARY KEY,
            stamp INTEGER NOT NULL,
            instance_id BLOB NOT NULL,
            made_at INTEGER NOT NULL,
            issued_before INTEGER
        ) STRICT;
        CREATE INDEX changes_by_age ON changes (made_at);
        CREATE INDEX changes_that_revoke ON changes (number) WHERE issued_before IS NOT NULL;

        INSERT INTO changes (stamp, instance_id, made_at, issued_before)
        SELECT 0, id, revoked_at, 253402300799 FROM instances WHERE revoked_at IS NOT NULL
        UNION ALL SELECT 0, id, coalesce(revoked_at, deleted_at), iif(revoked_at IS NULL, deleted_at, 253402300799)
        FROM tombstones;

        -- An instance with no row here is Apple's.
        CREATE TABLE instance_platforms (
            instance_id BLOB PRIMARY KEY,
            platform TEXT NOT NULL,
            attributes TEXT NOT NULL
        ) STRICT, WITHOUT ROWID;

        -- The content comes last, so that reading the other columns does not read its pages.
        CREATE TABLE status_list (
            only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
            source TEXT NOT NULL,
            digest BLOB NOT NULL,
            entries INTEGER NOT NULL,
            updated_at INTEGER NOT NULL,
            due_at INTEGER NOT NULL,
            content BLOB NOT NULL
        ) STRICT;
        """,
        """
        CREATE TABLE instance_states (
            instance_id BLOB PRIMARY KEY,
            vouched_at INTEGER,
            valid_from INTEGER NOT NULL,
            revoked_by_ban INTEGER NOT NULL,
            certified_system TEXT,
            enrolled_os_version TEXT,
            usage_started_at INTEGER NOT NULL,
            requests INTEGER NOT NULL,
            networks TEXT NOT NULL,
            refused_networks TEXT NOT NULL,
            stored_grants INTEGER NOT NULL,
            stored_findings INTEGER NOT NULL,
            quotas TEXT NOT NULL,
            findings TEXT NOT NULL,
            severity INTEGER NOT NULL,
            vouched_account TEXT
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX vouched_by_account ON instance_states (vouched_account) WHERE vouched_account IS NOT NULL;
        CREATE INDEX flagged_by_id ON instance_states (instance_id, findings) WHERE severity > 0;
        CREATE INDEX flagged_by_severity ON instance_states (severity, instance_id) WHERE severity > 0;

        -- The time comes first, so that the rows being written share pages and old ones leave from one end.
        CREATE TABLE activity (
            hour INTEGER NOT NULL,
            instance_id BLOB NOT NULL,
            guard TEXT NOT NULL,
            outcome TEXT NOT NULL,
            network INTEGER NOT NULL,
            requests INTEGER NOT NULL,
            PRIMARY KEY (hour, instance_id, guard, outcome, network)
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX activity_by_instance ON activity (instance_id, hour);
        CREATE INDEX activity_by_network ON activity (network, instance_id);

        CREATE TABLE timeline (
            made_at INTEGER NOT NULL,
            instance_id BLOB NOT NULL,
            event TEXT NOT NULL,
            detail TEXT NOT NULL,
            address TEXT,
            PRIMARY KEY (made_at, instance_id, event, detail)
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX timeline_by_instance ON timeline (instance_id, made_at);

        CREATE TABLE audit_reasons (number INTEGER PRIMARY KEY, reason TEXT NOT NULL) STRICT;
        CREATE INDEX audit_trail_by_subject ON audit_trail (subject, number);

        CREATE TABLE account_key (only_row INTEGER PRIMARY KEY CHECK (only_row = 1), sealed BLOB NOT NULL) STRICT;
        CREATE TABLE account_bans (hash BLOB PRIMARY KEY, banned_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;

        CREATE TABLE webhook_endpoints (id TEXT PRIMARY KEY, ends_at INTEGER NOT NULL) STRICT;
        CREATE TABLE webhooks (
            endpoint TEXT NOT NULL,
            id TEXT NOT NULL,
            body TEXT NOT NULL,
            made_at INTEGER NOT NULL,
            due_at INTEGER NOT NULL,
            attempts INTEGER NOT NULL,
            PRIMARY KEY (endpoint, id)
        ) STRICT;
        CREATE INDEX webhooks_by_time ON webhooks (endpoint, due_at, made_at);
        """,
        """
        CREATE TABLE token_status_lists (
            id INTEGER PRIMARY KEY,
            generation INTEGER NOT NULL,
            expires_at INTEGER NOT NULL,
            is_closed INTEGER NOT NULL
        ) STRICT;
        CREATE TABLE status_entries (
            list_id INTEGER NOT NULL,
            idx INTEGER NOT NULL,
            instance_id BLOB,
            PRIMARY KEY (list_id, idx)
        ) STRICT, WITHOUT ROWID;
        CREATE INDEX status_entries_by_instance ON status_entries (instance_id) WHERE instance_id IS NOT NULL;
        CREATE INDEX status_entries_that_are_set ON status_entries (list_id, idx) WHERE instance_id IS NULL;
        """,
    ]

    /// Returns the schema number. It writes nothing, so a file that it refuses stays untouched.
    @discardableResult
    static func requireKnown(_ connection: SQLiteConnection, latest: Int = migrations.count) throws -> Int {
        // One statement, so that a migration by another process is seen whole or not at all.
        let header = try connection.first(
            """
            SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
            FROM pragma_user_version, pragma_application_id
            """
        ) { try (version: $0.next(Int.self), owner: $0.next(Int64.self), objects: $0.next(Int.self)) }
        guard let header else { return 0 }
        let isEmpty = header.version == 0 && header.owner == 0 && header.objects == 0
        let isOurs = header.owner == applicationID && header.version > 0
        guard isEmpty || isOurs else { throw StoreError("it belongs to another program") }
        let version = header.version
        guard version <= latest else { throw StoreError.newer(version, than: latest) }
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
