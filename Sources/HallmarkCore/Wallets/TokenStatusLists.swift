package import Foundation
import HallmarkWire

/// Builds, signs and caches the lists that tell OAuth servers which client attestations are revoked.
package final class TokenStatusLists: Sendable {
    private struct Build {
        let startedAt: TimeInterval
        let task: Task<String?, any Error>
    }

    /// How long others may cache a list. A revocation passes this replica, a CDN and a server's cache within a minute.
    package static let cacheSeconds = 20
    private static let rebuildInterval: TimeInterval = 15
    /// A server that cannot fetch a list may go on with its last copy for this many seconds.
    private static let lifetime: Int64 = 3600

    private let issuer: String
    private let store: any StatusEntryStore
    private let config: ConfigCache
    private let clock: @Sendable () -> Date
    private let uptime: @Sendable () -> TimeInterval
    /// A build waits for the HSM too. If that used up the request's own deadline, guards would take the database to be silent.
    private let deadline = DatabaseDeadline(limit: .seconds(5))
    private let builds = Locked<[Int64: Build]>([:])

    package init(
        issuer: String, store: any StatusEntryStore, config: ConfigCache, clock: @escaping @Sendable () -> Date,
        uptime: @escaping @Sendable () -> TimeInterval
    ) {
        self.issuer = issuer
        self.store = store
        self.config = config
        self.clock = clock
        self.uptime = uptime
    }

    static func uri(of list: Int64, under issuer: String) -> String {
        ServiceURL(issuer).url(of: Route.statusLists + String(list))
    }

    /// Returns the list as a JWT. Concurrent requests share one build.
    package func signedList(named name: String) async throws -> String {
        let unknown = Problem(.notFound, "There is no such status list, or it has expired with its attestations.")
        guard let list = Int64(name), String(list) == name else { throw unknown }
        let signed = try await deadline.bound { try await DatabaseDeadline.wait(for: currentBuild(of: list)) }
        guard let signed else { throw unknown }
        return signed
    }

    private func currentBuild(of list: Int64) -> Task<String?, any Error> {
        let now = uptime()
        return builds.withLock { builds in
            if let build = builds[list], now - build.startedAt < Self.rebuildInterval { return build.task }
            builds = builds.filter { now - $0.value.startedAt < Self.rebuildInterval }
            // Requests share the build, so it must not inherit the deadline of the one that starts it.
            let task = Task.detached { [self] in
                var signed: String?
                // Only a success is kept, so requests for lists that do not exist cannot fill the cache.
                defer { if signed == nil { self.builds.withLock { $0[list] = nil } } }
                signed = try await build(list)
                return signed
            }
            builds[list] = Build(startedAt: now, task: task)
            return task
        }
    }

    private func build(_ list: Int64) async throws -> String? {
        let now = clock()
        guard let indices = try await store.setIndices(inList: list, at: now) else { return nil }
        let bits = try StatusBits.compressed(setting: indices, of: StatusEntry.listSize)
        let claims: [String: JSONValue] = [
            "iss": .string(issuer), "sub": .string(Self.uri(of: list, under: issuer)),
            "iat": .number(Double(now.unixSeconds - TokenIssuer.backdating)),
            "exp": .number(Double(now.unixSeconds + Self.lifetime)), "ttl": .number(Double(Self.cacheSeconds)),
            "status_list": .object(["bits": .number(1), "lst": .string(bits.base64URL)]),
        ]
        return try await config.lastKnown.keyring.sign(JSON.encode(claims), as: JWSType.statusList, at: now)
    }
}
