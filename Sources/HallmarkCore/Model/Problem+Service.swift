package import HallmarkWire

extension Problem {
    package static let internalFault = Problem(.internal, "The service failed. Try again; its log has the cause.")

    package static let unavailable = {
        var problem = Problem(.unavailable, "The service cannot decide just now. Try again shortly.")
        problem.retryAfter = 1
        return problem
    }()

    /// The wait is random, so that the refused callers do not all retry together.
    package static var overloaded: Problem {
        var problem = Problem(.unavailable, "The service has too many such requests in progress. Try again shortly.")
        problem.retryAfter = .random(in: 1...30)
        return problem
    }

    package static func rateLimited(_ detail: String, retryAfter: Int = 1) -> Problem {
        var problem = Problem(.rateLimited, detail)
        problem.retryAfter = retryAfter
        return problem
    }

    static let revoked = Problem(.revoked, "An admin has revoked this instance. It cannot be used.")

    static let certificateOutdated = Problem(
        .attestationExpired,
        "The key's certificate states an OS that is too old, and the OS has been updated. Attest a new key.")

    static let unknownInstance = Problem(.unknownInstance, "No such instance is enrolled here. Attest a new key.")

    /// Only a registration or a renewal may tell a phone to replace its key. Other routes tell it to renew.
    var withoutReattest: Problem {
        var problem = self
        if action == .reattest { problem.action = .renew }
        return problem
    }
}
