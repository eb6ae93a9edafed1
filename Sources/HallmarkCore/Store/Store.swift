/// The service's durable state. Each type that uses it takes only the part that it needs.
///
/// Each method's promise holds across threads, processes and crashes. A call that writes returns only once the write is
/// durable. If it throws, the write may have happened or not, but never in part. No call that a request makes spans
/// two instances or leaves a transaction open, so an engine may batch calls or shard by instance. A call
/// throws ``DatabaseDeadline/expired`` when its request has waited for too long.
package typealias Store = InstanceReader & AdmissionStore & AdminStore & ReceiptQueue & LeaseStore & StatisticsStore
    & MaintenanceStore & HeartbeatStore & ChangeLog & StatusListStore & UsageStore & WebhookQueue & StatusEntryStore

/// A store's failure. It never holds a stored value.
package struct StoreError: Error, Equatable, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }

    package static let restoredMeanwhile = StoreError("a restore was declared after this request had been checked")

    package static let clockIsBehind = StoreError(
        "records as old as this request have been deleted, so a replay could not be noticed. Correct this machine's clock. "
            + "If it is right now, and was ahead for over a day, run `hallmark database restored`")
}
