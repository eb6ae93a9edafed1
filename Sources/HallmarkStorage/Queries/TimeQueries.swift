import Foundation
import HallmarkCore

/// The times that protect the data from a wrong clock. They are rows of `leases`, which every released schema has.
private enum TimeRow: String, SQLConvertible {
    case sharedTime = "shared_time"
    case disputedSince = "shared_time_disputed_since"
    case replayHorizon = "replay_horizon"
}

/// Queries for those times. Those that write must run inside a transaction.
extension SQLConnection {
    func sharedTime() throws -> SharedTime? {
        guard let time = try read(.sharedTime) else { return try lastWrite().map { SharedTime(time: $0) } }
        return SharedTime(time: time, disputedSince: try read(.disputedSince))
    }

    func advanceSharedTime(now: Date, estimate: Date) throws -> SharedTime {
        try lock([.sharedTime])
        let next = (try sharedTime() ?? SharedTime(time: estimate)).advanced(now: now, estimate: estimate)
        try write(next.time, to: .sharedTime)
        try write(next.disputedSince, to: .disputedSince)
        return next
    }

    /// The latest time in the tables that every schema has. A sample of the instances keeps the query short.
    func lastWrite() throws -> Date? {
        let times = try all(
            """
            SELECT max(issued_at) FROM spent_challenges
            UNION ALL SELECT min(created_at) FROM signing_keys
            UNION ALL SELECT max(last_seen_at) FROM (SELECT last_seen_at FROM instances LIMIT 10000) AS sample
            """
        ) { try $0.next(Date?.self) }
        return times.compactMap { $0 }.max()
    }

    /// The horizon is the latest expiry of any used challenge or digest that has been deleted. A request that expires
    /// no later may be a replay, whatever any clock says. Read it after looking for the request's own record.
    func replayHorizonAndGeneration() throws -> (horizon: Date, generation: Int?) {
        try first(
            "SELECT (SELECT ends_at FROM leases WHERE name = ?), (SELECT generation FROM deployment)",
            [TimeRow.replayHorizon]
        ) { try ($0.next(Date?.self) ?? .distantPast, $0.next(Int?.self)) } ?? (.distantPast, nil)
    }

    func raiseReplayHorizon(to time: Date) throws {
        try send(
            """
            INSERT INTO leases (name, holder, ends_at) VALUES (?, '', ?)
            ON CONFLICT (name) DO UPDATE SET ends_at = excluded.ends_at WHERE leases.ends_at < excluded.ends_at
            """, [TimeRow.replayHorizon, time])
    }

    /// Call it only when starting a generation, which refuses every earlier challenge and proof anyway.
    func resetReplayHorizon() throws { try write(nil, to: .replayHorizon) }

    private func read(_ row: TimeRow) throws -> Date? {
        try first("SELECT ends_at FROM leases WHERE name = ?", [row]) { try $0.next() }
    }

    private func write(_ time: Date?, to row: TimeRow) throws {
        guard let time else { return try send("DELETE FROM leases WHERE name = ?", [row]) }
        try send(
            """
            INSERT INTO leases (name, holder, ends_at) VALUES (?, '', ?)
            ON CONFLICT (name) DO UPDATE SET ends_at = excluded.ends_at
            """, [row, time])
    }
}
