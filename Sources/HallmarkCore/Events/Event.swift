package import HallmarkWire

/// Something that operators may want to know. The log, the metrics and the console's statistics each read events.
package struct Event: Sendable {
    package indirect enum Payload: Sendable {
        case decision(DecisionEvent)
        case deviceReport(DeviceReport)
        case adminChange(AuditEntry, AdminOutcome)
        case providerCall(ProviderCall)
        case sweep(idleInstancesDeleted: Int)
        case receiptRound(ReceiptRound)
        case webhooks(WebhookOutcome, count: Int, remark: String?)
        /// A failure inside the service.
        case fault(String, route: String? = nil)
    }

    package let payload: Payload
    /// Nil for an event that no request caused.
    package let requestID: String?

    package init(_ payload: Payload, requestID: String? = nil) {
        self.payload = payload
        self.requestID = requestID
    }
}

package protocol EventSink: Sendable {
    /// Requests call this, so it must not block.
    func record(_ event: Event)
}

package enum AdminOutcome: String, Sendable {
    case changed, unchanged
    /// The commit failed, but the database may have stored it.
    case unknown
}

/// One call to a platform's servers.
package struct ProviderCall: Sendable {
    package let name: String
    /// Nil if there was no reply.
    package let status: Int?
    /// The cause, if the call failed.
    package let failure: String?

    package init(name: String, status: Int?, failure: String?) {
        self.name = name
        self.status = status
        self.failure = failure
    }
}

/// What one round of exchanging receipts did.
package struct ReceiptRound: Sendable {
    /// The number of receipts with each outcome.
    package var counts: [String: Int] = [:]
    /// The reason for one of the failures.
    package var remark: String?
    /// The seconds for which all replicas now stop exchanging.
    package var pause: Int?

    package init() {}
}
