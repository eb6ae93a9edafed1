public import Foundation

extension Hallmark {
    /// Returns the form of a URL that proxies pass on unchanged, so that its signature still matches.
    ///
    /// It removes `//`, `.` and `..` from the path, and escapes `;` and `'` in the query. Traefik or a JavaScript
    /// server would rewrite these. ``data(for:level:)`` does this itself for a signed request. With
    /// ``headers(for:level:bodySHA256:)``, use the result both to get the headers and to send the request.
    public static func canonicalURL(for url: URL) -> URL {
        guard let original = URLComponents(url: url, resolvingAgainstBaseURL: true) else { return url }
        guard original.host != nil else { return url }
        let path = cleanPath(original.percentEncodedPath)
        let query = original.percentEncodedQuery?.replacingOccurrences(of: ";", with: "%3B")
            .replacingOccurrences(of: "'", with: "%27")
        if path == original.percentEncodedPath, query == original.percentEncodedQuery { return url }

        var components = original
        components.percentEncodedPath = path
        components.percentEncodedQuery = query
        return components.url ?? url
    }

    /// `URL.standardized` would keep empty segments, and dots that are written as `%2E`.
    private static func cleanPath(_ path: String) -> String {
        var kept: [Substring] = []
        var endsInSlash = false
        for segment in path.split(separator: "/", omittingEmptySubsequences: false).dropFirst() {
            let decoded = segment.removingPercentEncoding
            endsInSlash = ["", ".", ".."].contains(decoded)
            if decoded == ".." { _ = kept.popLast() }
            if !endsInSlash { kept.append(segment) }
        }
        return kept.map { "/\($0)" }.joined() + (endsInSlash ? "/" : "")
    }
}
