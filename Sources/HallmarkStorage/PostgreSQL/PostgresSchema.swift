import HallmarkCore

/// The schema's history. A released migration never changes: add another.
///
/// Replicas of the previous release go on serving, so a migration may only add, and should add tables and not columns.
/// `hallmark_migrations` records those that have run. The schema number, in `hallmark_schema`, is the oldest schema that
/// may serve: a release that knows fewer migrations than that refuses to start. Finalizing raises the number.
///
/// The other tables are the same as SQLite's, so that queries are shared and a deployment can be copied across.
enum PostgresSchema {
    /// Migrations up to this one are older than `hallmark_migrations`, and only the schema number records them.
    private static let lastUnrecorded = 2

    /// No release has one of these as its newest schema, so a database that was finalized at one stays finalized.
    private static let unreleased = 3...4

    /// Numbered from 1. They are split at semicolons, so a semicolon may only end a statement.
    static let migrations = [
        """
        CREATE TABLE hallmark_schema (version bigint NOT NULL);
        INSERT INTO hallmark_schema VALUES (0);

        CREATE TABLE deployment (
            only_row bigint PRIMARY KEY CHECK (only_row = 1), test_root text,
            generation bigint NOT NULL DEFAULT 0, is_backup bigint NOT NULL DEFAULT 0, has_moved bigint NOT NULL DEFAULT 0);
        CREATE TABLE signing_keys (id text PRIMARY KEY, sealed bytea NOT NULL, created_at bigint NOT NULL);

        -- The spare room lets a renewal update its row in place, with no index to touch.
        CREATE TABLE instances (
            id bytea PRIMARY KEY, app_id text NOT NULL, public_key bytea NOT NULL, environment text NOT NULL,
            chain_key_hashes bytea NOT NULL, enrolled_at bigint NOT NULL, auth_key bytea, attested_category bigint,
            certified_os_version text, contradicted_certificate bigint NOT NULL, has_bad_receipt bigint NOT NULL,
            highest_counter bigint NOT NULL, seen_below bigint NOT NULL, last_seen_at bigint NOT NULL,
            hour_started_at bigint NOT NULL, assertions_in_hour bigint NOT NULL, largest_jump bigint NOT NULL,
            jumped_at bigint NOT NULL, model text, os text, os_version text, os_build text, app_version text, signals text,
            category bigint, reported_at bigint, first_model text, highest_os_version text, granted_at bigint, account text,
            risk_metric bigint, risk_measured_at bigint, revoked_at bigint, refusal_code text, refusal_detail text,
            refusal_place text, refused_at bigint
        ) WITH (fillfactor = 80);
        CREATE INDEX instances_by_account ON instances (account) WHERE account IS NOT NULL;

        CREATE TABLE tombstones (id bytea PRIMARY KEY, counter bigint NOT NULL, revoked_at bigint, deleted_at bigint NOT NULL);
        CREATE INDEX tombstones_by_age ON tombstones (deleted_at) WHERE revoked_at IS NULL;

        CREATE TABLE spent_challenges (
            issued_at bigint, instance_id bytea, nonce bytea, PRIMARY KEY (issued_at, instance_id, nonce));
        CREATE TABLE spent_digests (digest bytea PRIMARY KEY, kept_until bigint NOT NULL);
        CREATE INDEX spent_digests_by_age ON spent_digests (kept_until);

        CREATE TABLE receipts (instance_id bytea PRIMARY KEY, receipt bytea NOT NULL, received_at bigint NOT NULL);
        CREATE TABLE receipt_queue (
            instance_id bytea PRIMARY KEY, is_active bigint NOT NULL, due_at bigint, not_before bigint NOT NULL,
            expires_at bigint NOT NULL);
        CREATE INDEX receipt_queue_by_time ON receipt_queue (is_active, due_at);
        CREATE TABLE leases (name text PRIMARY KEY, holder text NOT NULL, ends_at bigint NOT NULL);

        CREATE TABLE policies (
            version bigint PRIMARY KEY, applied_at bigint NOT NULL, actor text NOT NULL, note text NOT NULL, source text NOT NULL);
        CREATE TABLE access_keys (
            id text PRIMARY KEY, hash bytea NOT NULL, name text NOT NULL, role text NOT NULL, created_at bigint NOT NULL,
            app_id text, expires_at bigint);
        CREATE TABLE audit_trail (
            number bigint PRIMARY KEY, made_at bigint NOT NULL, actor text NOT NULL, action text NOT NULL, subject text NOT NULL)
        """,
        """
        CREATE TABLE tallies (
            step bigint, started_at bigint, topic text, name text, outcome text, total bigint NOT NULL,
            PRIMARY KEY (step, started_at, topic, name, outcome))
        """,
        """
        CREATE TABLE changes (
            number bigint PRIMARY KEY, stamp bigint NOT NULL, instance_id bytea NOT NULL, made_at bigint NOT NULL,
            issued_before bigint);
        CREATE INDEX changes_by_age ON changes (made_at);
        CREATE INDEX changes_that_revoke ON changes (number) WHERE issued_before IS NOT NULL;

        -- An instance with no row here is Apple's.
        CREATE TABLE instance_platforms (instance_id bytea PRIMARY KEY, platform text NOT NULL, attributes text NOT NULL);

        CREATE TABLE status_list (
            only_row bigint PRIMARY KEY CHECK (only_row = 1), source text NOT NULL, digest bytea NOT NULL,
            entries bigint NOT NULL, updated_at bigint NOT NULL, due_at bigint NOT NULL, content bytea NOT NULL);

        CREATE TABLE hallmark_migrations (number bigint PRIMARY KEY);
        -- This table has no key. Without this, it cannot be updated in a database that publishes all tables.
        ALTER TABLE hallmark_schema REPLICA IDENTITY FULL
        """,
        """
        CREATE TABLE instance_states (
            instance_id bytea PRIMARY KEY, vouched_at bigint, valid_from bigint NOT NULL,
            revoked_by_ban bigint NOT NULL, certified_system text, enrolled_os_version text,
            usage_started_at bigint NOT NULL, requests bigint NOT NULL, networks text NOT NULL,
            refused_networks text NOT NULL, stored_grants bigint NOT NULL, stored_findings bigint NOT NULL,
            quotas text NOT NULL, findings text NOT NULL, severity bigint NOT NULL, vouched_account text
        ) WITH (fillfactor = 80);
        CREATE INDEX vouched_by_account ON instance_states (vouched_account) WHERE vouched_account IS NOT NULL;
        CREATE INDEX flagged_by_id ON instance_states (instance_id, findings) WHERE severity > 0;
        CREATE INDEX flagged_by_severity ON instance_states (severity, instance_id) WHERE severity > 0;

        -- The time comes first, so that the rows being written share pages and old ones leave from one end.
        CREATE TABLE activity (
            hour bigint NOT NULL, instance_id bytea NOT NULL, guard text NOT NULL, outcome text NOT NULL,
            network bigint NOT NULL, requests bigint NOT NULL, PRIMARY KEY (hour, instance_id, guard, outcome, network)
        ) WITH (fillfactor = 80);
        CREATE INDEX activity_by_instance ON activity (instance_id, hour);
        CREATE INDEX activity_by_network ON activity (network, instance_id);

        CREATE TABLE timeline (
            made_at bigint NOT NULL, instance_id bytea NOT NULL, event text NOT NULL, detail text NOT NULL,
            address text, PRIMARY KEY (made_at, instance_id, event, detail)
        );
        CREATE INDEX timeline_by_instance ON timeline (instance_id, made_at);

        CREATE TABLE audit_reasons (number bigint PRIMARY KEY, reason text NOT NULL);
        CREATE INDEX audit_trail_by_subject ON audit_trail (subject, number);

        CREATE TABLE account_key (only_row bigint PRIMARY KEY CHECK (only_row = 1), sealed bytea NOT NULL);
        CREATE TABLE account_bans (hash bytea PRIMARY KEY, banned_at bigint NOT NULL);

        CREATE TABLE webhook_endpoints (id text PRIMARY KEY, ends_at bigint NOT NULL);
        CREATE TABLE webhooks (
            endpoint text NOT NULL, id text NOT NULL, body text NOT NULL, made_at bigint NOT NULL,
            due_at bigint NOT NULL, attempts bigint NOT NULL, PRIMARY KEY (endpoint, id)
        );
        CREATE INDEX webhooks_by_time ON webhooks (endpoint, due_at, made_at)
        """,
        """
        CREATE TABLE token_status_lists (
            id bigint PRIMARY KEY, generation bigint NOT NULL, expires_at bigint NOT NULL, is_closed bigint NOT NULL);
        CREATE TABLE status_entries (
            list_id bigint NOT NULL, idx bigint NOT NULL, instance_id bytea, PRIMARY KEY (list_id, idx));
        CREATE INDEX status_entries_by_instance ON status_entries (instance_id) WHERE instance_id IS NOT NULL;
        CREATE INDEX status_entries_that_are_set ON status_entries (list_id, idx) WHERE instance_id IS NULL
        """,
    ]

    /// Returns how many migrations have run. It writes nothing, so a database that it refuses stays untouched.
    @discardableResult
    static func requireKnown(_ connection: PostgresConnection, latest: Int = migrations.count) throws -> Int {
        // In any other encoding, one unusual character in a phone's name would fail a commit that others share.
        let encoding = try connection.first("SELECT current_setting('server_encoding')") { try $0.next(String.self) }
        guard encoding == "UTF8" || encoding == "SQL_ASCII" else { throw StoreError("its encoding must be UTF8") }
        guard try connection.hasTable("hallmark_schema") else { return 0 }
        let number = try connection.schemaNumber(latest: latest)
        guard try connection.hasTable("hallmark_migrations") else { return number }
        return try connection.count("SELECT coalesce(max(number), 0) FROM hallmark_migrations")
    }

    /// Runs what is missing in one transaction, so that replicas which start together migrate once.
    static func migrate(_ connection: PostgresConnection, through migrations: [String] = migrations) throws {
        guard try requireKnown(connection, latest: migrations.count) < migrations.count else { return }
        try connection.transaction {
            try connection.allowSlowStatements()
            try connection.lock([.administration])
            let done = try requireKnown(connection, latest: migrations.count)
            for (index, migration) in migrations.enumerated().dropFirst(done) {
                for statement in migration.split(separator: ";") { try connection.send(unprepared: String(statement)) }
                guard index >= lastUnrecorded else { continue }
                try connection.send("INSERT INTO hallmark_migrations (number) VALUES (?)", [index + 1])
            }
            // No older release serves a new database, so it is finalized at once.
            let number =
                try done == 0 || unreleased.contains(connection.schemaNumber()) ? migrations.count : lastUnrecorded
            try connection.send("UPDATE hallmark_schema SET version = greatest(version, ?)", [number])
        }
    }
}

extension PostgresConnection {
    /// The oldest schema that may serve. It throws if that is newer than `latest`.
    func schemaNumber(latest: Int = PostgresSchema.migrations.count) throws -> Int {
        let number = try count("SELECT version FROM hallmark_schema")
        guard number <= latest else { throw StoreError.newer(number, than: latest) }
        return number
    }

    /// It queries the catalogue, because the session's cached copy may predate a lock that the session waited for.
    fileprivate func hasTable(_ name: String) throws -> Bool {
        try !run("SELECT 1 FROM pg_tables WHERE tablename = ? AND schemaname = current_schema()", [name]).isEmpty
    }

    /// Lifts the timeouts for one transaction. The connection must serve no requests afterwards.
    func allowSlowStatements() throws {
        silenceLimit = 3600
        try send(
            """
            SELECT set_config('statement_timeout', '0', true), set_config('lock_timeout', '0', true),
                set_config('idle_in_transaction_session_timeout', '10min', true)
            """, [])
    }
}

extension StoreError {
    static func newer(_ version: Int, than latest: Int) -> StoreError {
        StoreError("a newer Hallmark made it (schema \(version), where this one knows \(latest)), so upgrade")
    }
}
