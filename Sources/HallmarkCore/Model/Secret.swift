/// A secret, which is hidden when it is printed.
package struct Secret: Sendable, Equatable, CustomReflectable {
    package let value: String

    package init(_ value: String) { self.value = value }

    package var customMirror: Mirror { Mirror(self, children: []) }
}
