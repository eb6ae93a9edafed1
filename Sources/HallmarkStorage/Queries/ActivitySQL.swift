/// The statements that tell the requests which passed from those which were refused, in the table `activity`.
enum ActivitySQL {
    /// The guard found the evidence valid, or the service granted a token.
    private static let passed = "outcome IN ('valid', 'granted')"

    static let instancesOfAccount = SQL(
        builtOnce: """
            SELECT id FROM instances WHERE account = ? AND id > ? AND id < ?
                AND (CAST(? AS bigint) = 0 OR EXISTS (
                    SELECT 1 FROM activity WHERE network = ? AND instance_id = id AND \(passed)))
            ORDER BY id LIMIT ?
            """)

    static let instancesOnNetwork = SQL(
        builtOnce: """
            SELECT DISTINCT instance_id FROM activity WHERE network = ? AND instance_id > ? AND instance_id < ?
                AND \(passed)
            ORDER BY instance_id LIMIT ?
            """)

    static let networksOfInstance = SQL(
        builtOnce: """
            SELECT network, CAST(sum(requests) AS bigint) AS total,
                CAST(sum(CASE WHEN \(passed) THEN 0 ELSE requests END) AS bigint), min(hour), max(hour)
            FROM activity
            WHERE instance_id = ? AND hour >= ? AND network <> 0 GROUP BY network ORDER BY total DESC, network LIMIT ?
            """)
}
