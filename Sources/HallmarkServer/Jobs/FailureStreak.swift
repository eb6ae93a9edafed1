import HallmarkCore

/// Reports a job's failure once, and not again until the job has succeeded.
struct FailureStreak {
    private let telemetry: Telemetry
    private(set) var isFailing = false

    init(reportingTo telemetry: Telemetry) { self.telemetry = telemetry }

    mutating func recordFailure(_ message: String) {
        if !isFailing { telemetry.record(Event(.fault(message))) }
        isFailing = true
    }

    mutating func recordSuccess() { isFailing = false }
}
