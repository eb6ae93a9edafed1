import CHallmarkCurl
package import Foundation
import HallmarkCore
package import HallmarkDeviceCheck
import HallmarkWire

/// Sends webhooks and requests to Apple with libcurl. On Linux `URLSession` leaks about 150 bytes with every request,
/// and a service makes millions.
package final class CurlTransport: AppleTransport {
    private let lines = WorkerPool((0..<64).map { _ in Line() }, overload: CurlError(CURLE_OPERATION_TIMEDOUT))
    private let timeout: TimeInterval

    package init(timeout: TimeInterval) { self.timeout = timeout }

    /// Time spent waiting for a connection counts toward the timeout.
    package func post(to url: URL, headers: [String: String], body: Data) async throws -> AppleReply {
        let deadline = ContinuousClock.now + .seconds(timeout)
        return try await lines.run { try $0.post(to: url, headers: headers, body: body, by: deadline) }
    }
}

private struct CurlError: LocalizedError {
    let errorDescription: String?

    init(_ code: CURLcode) {
        errorDescription =
            switch code {
            case CURLE_WRITE_ERROR: "its reply does not end"
            case CURLE_ABORTED_BY_CALLBACK: "the connection closed before it answered"
            default: String(cString: curl_easy_strerror(code))
            }
    }
}

/// One keep-alive connection. libcurl blocks, so each has a queue of its own.
private final class Line: Worker, @unchecked Sendable {
    let queue = DispatchQueue(label: "hallmark.apple")
    private let handle = curl_easy_init()
    private var received = Data()

    deinit { curl_easy_cleanup(handle) }

    /// Call it on `queue`.
    func post(to url: URL, headers: [String: String], body: Data, by deadline: ContinuousClock.Instant) throws
        -> AppleReply
    {
        let milliseconds = Int((deadline - .now) / .milliseconds(1))
        guard milliseconds > 0 else { throw CurlError(CURLE_OPERATION_TIMEDOUT) }
        // The empty Expect saves a round trip before a long body.
        var fields = curl_slist_append(nil, "Expect:")
        for (name, value) in headers { fields = curl_slist_append(fields, "\(name): \(value)") }
        defer {
            curl_slist_free_all(fields)
            received = Data()
        }
        let receive: hallmark_curl_receiver = { bytes, _, count, context in
            guard let bytes, let context else { return 0 }
            let line = Unmanaged<Line>.fromOpaque(context).takeUnretainedValue()
            line.received.append(Data(bytes: bytes, count: count))
            return line.received.count > AppleReply.bodyLimit ? 0 : count
        }
        let result = hallmark_curl_post(
            handle, url.absoluteString, fields, [UInt8](body) + [0], body.count, milliseconds, receive,
            Unmanaged.passUnretained(self).toOpaque())
        guard result.result == CURLE_OK else { throw CurlError(result.result) }
        var reply = AppleReply(status: result.status, body: received)
        if result.retry_after > 0 { reply.retryAfter = TimeInterval(UInt32(clamping: result.retry_after)) }
        return reply
    }
}
