import Foundation
import HallmarkCore
import HallmarkCrypto

/// One connection, for one thread at a time. Values are always bound.
///
/// The queries in its extensions use only SQL that both engines accept, with a `?` for each value.
protocol SQLConnection: AnyObject {
    @discardableResult
    func run(_ sql: SQL, _ values: [any SQLConvertible]) throws -> [Row]

    /// Runs one statement for each list of values. Across a network they share a round trip.
    func runEach(_ sql: SQL, _ lists: [[any SQLConvertible]]) throws -> [[Row]]

    /// Sends a statement in a transaction without waiting for its result. If it fails, a later call may throw the error.
    func send(_ sql: SQL, _ values: [any SQLConvertible]) throws

    /// How many rows the last statement changed.
    var changes: Int { get }

    /// Holds these locks until the transaction ends. They are always taken in the same order, which prevents deadlocks.
    func lock(_ locks: [Lock]) throws

    /// Whether older releases can no longer start on this database.
    func isFinalized() throws -> Bool

    /// Raises the schema number, inside a transaction. Returns false if it is raised already, and throws while a replica
    /// of an older release is connected.
    func finalize() throws -> Bool

    /// Describes the connections that may belong to replicas of an older release. A finalized database has none.
    func olderReplicas() throws -> [String]
}

extension SQLConnection {
    func all<Value>(_ sql: SQL, _ values: [any SQLConvertible] = [], read: (inout Row) throws -> Value) throws
        -> [Value]
    {
        try run(sql, values).map { row in
            var row = row
            return try read(&row)
        }
    }

    func first<Value>(_ sql: SQL, _ values: [any SQLConvertible] = [], read: (inout Row) throws -> Value)
        throws -> Value?
    {
        guard var row = try run(sql, values).first else { return nil }
        return try read(&row)
    }

    /// For a statement that selects one number.
    func count(_ sql: SQL) throws -> Int { try first(sql) { try $0.next() } ?? 0 }

    /// Returns whether any row changed.
    func change(_ sql: SQL, _ values: [any SQLConvertible]) throws -> Bool {
        try run(sql, values)
        return changes > 0
    }
}

/// A lock that a writer holds between a read and its write. Unrelated rows may share one, which only causes a wait.
struct Lock: Hashable {
    let number: Int64

    /// The deployment, the policy, the keys and the audit trail.
    static let administration = Lock(number: .min)

    static let statistics = Lock(number: .min + 1)

    static let sharedTime = Lock(number: .min + 2)

    /// The numbering of the change log. It is always the last lock that a transaction takes.
    static let changeLog = Lock(number: .min + 3)

    static let webhooks = Lock(number: .min + 4)

    /// Opening, closing and deleting token status lists. It comes after an instance's lock.
    static let statusLists = Lock(number: .min + 5)

    init(number: Int64) { self.number = number }

    /// The bytes must be a hash, so that their first eight are evenly spread.
    init(_ bytes: Data) { number = bytes.prefix(8).reduce(0) { $0 << 8 | Int64($1) } }
}

/// A write that a request waits for, and that may share its commit with others.
enum SharedWrite: Sendable {
    case admit(AdmissionWrite)
    case spend(Data, until: Date, generation: Int?)
    case note(RecordedRefusal, of: InstanceID)

    enum Outcome: Sendable {
        case admission(AdmissionWrite.Outcome)
        case changed(Bool)
        /// The record that would show this request to be a replay may have been deleted.
        case beyondReplayHorizon
        /// The request was checked before a restore was declared, so it may be a replay.
        case otherGeneration
    }
}

/// An engine: its connections, its threads and its transactions.
protocol Database: Sendable {
    /// Runs a read that may be slow, such as a scan.
    func read<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value

    /// Runs a short read that requests wait for, such as one by key.
    func lookUp<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value

    /// Runs `body` in a transaction of its own, which is durable when this returns.
    func write<Value: Sendable>(_ body: @escaping @Sendable (any SQLConnection) throws -> Value) async throws -> Value

    /// Makes the write in a transaction that other writes may share, which is durable when this returns.
    func submit(_ write: SharedWrite) async throws -> SharedWrite.Outcome

    /// Removes the bytes of deleted rows from the engine's files, where it can.
    func purgeDeleted() async throws

    func close() async
}
