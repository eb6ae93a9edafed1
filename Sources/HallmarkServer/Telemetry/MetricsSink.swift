import HallmarkCore
import HallmarkWire

/// Counts events in the metrics. Every label comes from a fixed list, so a client cannot create series.
struct MetricsSink: EventSink {
    let metrics: Metrics

    func record(_ event: Event) {
        switch event.payload {
        case .decision(let decision):
            record(decision)
        case .deviceReport(let report):
            record(report)
        case .providerCall(let call):
            metrics.count(.appleCalls, [call.name, call.status.map(String.init) ?? "none"])
            if let failure = call.failure { metrics.count(.appleFailures, [call.name, failure]) }
        case .sweep(let deleted):
            metrics.count(.idleInstances, by: deleted)
        case .receiptRound(let round):
            for (outcome, count) in round.counts { metrics.count(.receipts, [outcome], by: count) }
        case .webhooks(let outcome, let count, _):
            metrics.count(.webhooks, [outcome.rawValue], by: count)
        case .adminChange, .fault:
            break
        }
    }

    private func record(_ decision: DecisionEvent) {
        let guardName = decision.guardUse?.name ?? ""
        let mode = decision.guardUse?.mode.rawValue ?? ""
        let platform = decision.platform?.telemetryName ?? ""
        metrics.count(.decisions, [decision.operation.name, guardName, mode, decision.outcome, platform])
        if decision.isNewKey { metrics.count(.enrolments, [platform]) }
        if let reason = decision.noEvidenceReason { metrics.count(.noEvidence, [guardName, reason.rawValue]) }
    }

    private func record(_ report: DeviceReport) {
        metrics.count(.reports, [report.claimsUnsupported ? "unsupported" : "supported"])
        let system = report.systemLabel
        for event in report.events {
            let outcome = event.hasFailed ? DeviceReport.Event.failed : DeviceReport.Event.succeeded
            metrics.count(.deviceEvents, [event.stageLabel, outcome, system])
        }
    }
}
