/// A way in which the emulated Apple servers can be told to fail.
package enum AppleFailure: String, Sendable, CaseIterable {
    case badDeviceToken = "bad-device-token"
    case badBits = "bad-bits"
    case badTimestamp = "bad-timestamp"
    case badAuthorization = "bad-authorization"
    case badPayload = "bad-payload"
    case wrongEnvironment = "wrong-environment"
    case invalidAuthorization = "invalid-authorization"
    case expiredAuthorization = "expired-authorization"
    case forbidden
    case noData = "no-data"
    case notModified = "not-modified"
    case wrongMethod = "wrong-method"
    case throttled
    case serverError = "server-error"
    case unavailable
    /// A 200 that is not Apple's.
    case maintenancePage = "maintenance-page"
    /// No reply, until the caller gives up.
    case silence
    /// A new receipt whose signature is bad.
    case alteredReceipt = "altered-receipt"
    /// An update that takes effect, though its caller sees a 500.
    case lostUpdate = "lost-update"

    /// The reply that Apple documents. Nil for a failure that is more than a fixed reply.
    var reply: (status: Int, text: String)? {
        switch self {
        case .badDeviceToken: (400, "Bad Device Token")
        case .badBits: (400, "Bad Bits")
        case .badTimestamp: (400, "Bad Timestamp")
        case .badAuthorization: (400, "Bad Authorization Token")
        case .badPayload: (400, "Bad Payload")
        case .wrongEnvironment: (400, "Incorrect Environment")
        case .invalidAuthorization: (401, "Invalid Authorization Token")
        case .expiredAuthorization: (401, "Authorization Token Expired")
        case .forbidden: (403, "Forbidden")
        case .noData: (404, "No Data Found")
        case .notModified: (304, "")
        case .wrongMethod: (405, "Method Not Allowed")
        case .throttled: (429, "Too Many Requests")
        case .serverError: (500, "Server Error")
        case .unavailable: (503, "Service Unavailable")
        case .maintenancePage: (200, "<html>We will be back soon.</html>")
        case .silence, .alteredReceipt, .lostUpdate: nil
        }
    }
}

extension AppleFailure: Error {}
