/// A URL by which apps know the service. Two are equal if they differ only in the case of the scheme and host, or
/// in a trailing slash.
package struct ServiceURL: Sendable, Equatable {
    package let text: String
    private let canonical: [UInt8]

    package init(_ text: String) {
        self.text = text
        var bytes = Array(text.utf8)
        if bytes.last == UInt8(ascii: "/") { bytes.removeLast() }
        // Only ASCII is lowercased, because Unicode's rules would turn some other letters into ASCII ones.
        var slashes = 0
        for index in bytes.indices where slashes < 3 {
            if bytes[index] == UInt8(ascii: "/") { slashes += 1 }
            if (UInt8(ascii: "A")...UInt8(ascii: "Z")).contains(bytes[index]) { bytes[index] |= 0x20 }
        }
        canonical = bytes
    }

    /// The URL of one of the service's routes. `path` starts with a slash.
    package func url(of path: String) -> String { (text.hasSuffix("/") ? String(text.dropLast()) : text) + path }

    package static func == (left: Self, right: Self) -> Bool { left.canonical == right.canonical }
}
