package import Foundation
package import HallmarkCore

/// Facts about a database of any schema, read without changing it.
///
/// The initializers return nil if no service has started on the database.
package struct DatabaseInfo: Sendable {
    package let deployment: Deployment
    package let needsMigration: Bool
    package let lastWrite: Date?
    /// The policy in force, as it was written.
    package let policySource: String?
    package let statusList: StatusListRecord?
    /// Whether the server withholds what the service needs to notice a failover that lost commits.
    package private(set) var hidesFailovers = false

    package init?(path: String) throws {
        let connection = try SQLiteConnection(path: path)
        let version = try SQLiteSchema.requireKnown(connection)
        guard version > 0 else { return nil }
        let found = try version == 1 ? connection.deploymentOfFirstSchema() : connection.deployment()
        guard let found else { return nil }
        deployment = found
        needsMigration = version < SQLiteSchema.migrations.count
        policySource = version == 1 ? nil : try connection.newestPolicySource()
        statusList = version < 4 ? nil : try connection.statusListRecord()
        lastWrite = try connection.lastWrite()
    }

    package init?(url: PostgresURL) throws {
        let connection = try PostgresConnection(url: url)
        let version = try PostgresSchema.requireKnown(connection)
        guard version > 0 else { return nil }
        guard let found = try connection.deployment() else { return nil }
        deployment = found
        needsMigration = version < PostgresSchema.migrations.count
        policySource = try connection.newestPolicySource()
        statusList = version < 3 ? nil : try connection.statusListRecord()
        hidesFailovers = try connection.readTimeline() == nil
        lastWrite = try connection.lastWrite()
    }
}
