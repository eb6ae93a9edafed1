import Foundation
import HallmarkCrypto

/// The times that make a revocation count on every replica. Both are seconds on a monotonic clock.
enum CacheLease {
    /// A replica trusts its memory for this long after a complete read of the change log began.
    static let duration: TimeInterval = 1
    /// After this long, every lease from before a commit has ended, even on a clock that runs 4% slow.
    static let wait = duration * 1.05
}

/// Cached rows, and the rules that keep them true. It reads no clock and no store. docs/background/architecture.md has the argument.
struct LeasedRows<Row> {
    /// Is taken before a row is read, and shows whether anything has been evicted since.
    struct Ticket: Equatable {
        fileprivate var evictions = 0
    }

    /// Every entry up to here has been applied. Nil until the log has been read.
    private(set) var position: LogPosition?
    private(set) var ticket = Ticket()
    private var rows: RandomEvictionCache<InstanceID, Row>
    private var readBeganAt = -TimeInterval.infinity

    init(capacity: Int) { rows = RandomEvictionCache(capacity: capacity) }

    var count: Int { rows.count }

    func hasLease(at uptime: TimeInterval) -> Bool { uptime - readBeganAt < CacheLease.duration }

    /// The row is current only while the lease lasts.
    subscript(id: InstanceID) -> Row? { rows[id] }

    /// Drops a row that may be older than a change which has been applied already.
    mutating func insert(_ row: Row, for id: InstanceID, readWith earlier: Ticket) {
        guard position != nil else { return }
        guard earlier == ticket else { return }
        rows.insert(row, for: id)
    }

    /// `batch` must come from a read of the log, after ``position``, that began at `uptime`.
    mutating func apply(_ batch: ChangeBatch, readFrom uptime: TimeInterval) {
        if let changed = batch.changed {
            for id in changed { evict(id) }
        } else {
            evictAll()
        }
        position = batch.end
        readBeganAt = uptime
    }

    mutating func evict(_ id: InstanceID) {
        rows.remove(id)
        ticket.evictions += 1
    }

    mutating func evictAll() {
        rows.removeAll()
        ticket.evictions += 1
    }
}
