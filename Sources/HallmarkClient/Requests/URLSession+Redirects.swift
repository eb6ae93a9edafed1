import Foundation

#if canImport(FoundationNetworking)
import FoundationNetworking
#endif

extension URLSession {
    /// `redirect` returns the request to follow a redirect with, or nil to stop there.
    func data(for request: URLRequest, redirect: @escaping @Sendable (URLRequest) async -> URLRequest?) async throws
        -> (Data, URLResponse)
    {
        let delegate = RedirectDelegate(redirect)
        #if canImport(FoundationNetworking)
        // On Linux, cancelling a task as the request starts can crash the process.
        return try await Race().run { try await self.data(for: request, delegate: delegate) }
        #else
        return try await data(for: request, delegate: delegate)
        #endif
    }
}

/// A task's own delegate. The session's still gets everything else, such as pinning.
private final class RedirectDelegate: NSObject, URLSessionTaskDelegate, Sendable {
    private let redirect: @Sendable (URLRequest) async -> URLRequest?

    init(_ redirect: @escaping @Sendable (URLRequest) async -> URLRequest?) { self.redirect = redirect }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, willPerformHTTPRedirection response: HTTPURLResponse,
        newRequest request: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        Task { completionHandler(await redirect(request)) }
    }
}
