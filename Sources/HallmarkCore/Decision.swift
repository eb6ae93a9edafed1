import Foundation
package import HallmarkWire

/// The answer to a registration or a renewal, with what its log line needs.
package struct Decision: Sendable {
    package struct Notes: Sendable {
        package var keyHash: String?
        /// For the operator alone: why a receipt was doubted, or what failed inside the service.
        package var remark: String?
    }

    package let result: Result<Grant, Problem>
    package let notes: Notes
}
