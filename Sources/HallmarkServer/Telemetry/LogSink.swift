import HallmarkCore
import HallmarkWire

/// Writes events to the log. Operators' tools depend on these field names.
struct LogSink: EventSink {
    let log: Log

    func record(_ event: Event) {
        switch event.payload {
        case .decision(let decision):
            record(decision, requestID: event.requestID)
        case .deviceReport(let report):
            record(report, requestID: event.requestID)
        case .adminChange(let change, let outcome):
            // The service's own changes at a start are only in the audit trail.
            guard let requestID = event.requestID else { return }
            // After a restore, these lines tell operators which changes to repeat.
            log.record(
                "admin",
                [
                    "request_id": requestID, "key": change.actor, "action": change.action, "subject": change.subject,
                    "outcome": outcome.rawValue,
                ])
        case .sweep(let deleted):
            if deleted > 0 { log.record("sweep", ["idle_instances_deleted": String(deleted)]) }
        case .receiptRound(let round):
            guard !round.counts.isEmpty else { return }
            let counts = round.counts.sorted { $0.key < $1.key }.map { "\($0):\($1)" }.joined(separator: " ")
            log.record("receipts", ["outcomes": counts, "remark": round.remark, "pause": round.pause.map(String.init)])
        case .fault(let remark, let route):
            log.record("fault", ["request_id": event.requestID, "route": route, "remark": remark])
        case .webhooks(let outcome, _, let remark):
            if let remark { log.record("webhook", ["outcome": outcome.rawValue, "remark": remark]) }
        case .providerCall:
            break
        }
    }

    private func record(_ decision: DecisionEvent, requestID: String?) {
        let trace = decision.source.trace
        log.record(
            decision.operation.name,
            [
                "request_id": requestID, "outcome": decision.outcome, "detail": decision.refusal?.detail,
                "key_hash": decision.keyHash, "remark": decision.remark, "address": decision.source.address,
                "guard": decision.guardUse?.name, "mode": decision.guardUse?.mode == .observe ? "observe" : nil,
                "unavailable": decision.noEvidenceReason?.rawValue, "method": decision.source.method,
                "path": decision.source.path, "trace_id": trace?.traceID, "span_id": trace?.spanID,
                "trace_flags": trace?.flags, "platform": decision.platform?.telemetryName,
            ])
    }

    /// Anyone can send a report, so only its failures are logged, in one line of bounded length.
    private func record(_ report: DeviceReport, requestID: String?) {
        let failures = report.events.filter(\.hasFailed)
        guard let last = failures.last else { return }
        let kinds = Set(failures.map { "\($0.stage):\($0.code ?? $0.outcome)" }).sorted().prefix(8)
        log.record(
            "report",
            [
                "request_id": requestID, "bundle_id": report.bundleID, "model": report.device.model,
                "os_version": report.device.osVersion, "app_version": report.device.appVersion,
                "platform": report.platform?.telemetryName,
                "failures": kinds.joined(separator: " "), "key_hash": last.keyHash.map { String($0.prefix(16)) },
            ])
    }
}
