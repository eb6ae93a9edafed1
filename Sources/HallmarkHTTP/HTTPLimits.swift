package struct HTTPLimits: Sendable {
    package var headerBytes: Int
    package var bodyBytes: Int
    /// The total size of all bodies in memory, not counting each body's allowance.
    package var bufferedBytes = 32 * 1024 * 1024
    /// Every body may use this much, so that large, slow uploads cannot keep ordinary requests out.
    package var bodyAllowance = 16 * 1024
    /// The library cannot reply in the middle of a body, so the server discards a refused body to its end, and then
    /// replies. After discarding this much, it closes the connection with no reply.
    package var discardedBytes = 64 * 1024 * 1024
    /// The server lowers this if the process may not open that many files.
    package var connections = defaultConnections
    /// How long a connection may wait for a request.
    package var idleSeconds = defaultIdleSeconds
    /// The time limit of each later stage: receiving the request, deciding, and sending the reply.
    package var stageSeconds = 30

    package static let defaultConnections = 10_000
    /// Load balancers commonly keep a connection for 60 seconds, and fail a request if the server closes it first.
    package static let defaultIdleSeconds = 75

    package init(headerBytes: Int, bodyBytes: Int) {
        self.headerBytes = headerBytes
        self.bodyBytes = bodyBytes
    }
}
