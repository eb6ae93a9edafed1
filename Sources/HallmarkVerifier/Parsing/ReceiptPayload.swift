import Foundation
import HallmarkCrypto
import HallmarkWire

/// A receipt's content: a set of fields, each with a number, a version and a value.
///
/// Field 4, the client data hash, is not read: Apple garbles it in refreshed receipts.
struct ReceiptPayload {
    /// A time, and its text as Apple wrote it.
    struct Time {
        let text: String
        let date: Date
    }

    let appID: String
    /// The whole certificate of the attested key.
    let leaf: Data
    /// `ATTEST`, or `RECEIPT` once refreshed.
    let type: String
    let createdAt: Time
    let riskMetric: Int?
    let notBefore: Time?
    let expiresAt: Time

    init(parsing content: Data) throws {
        var fields: [Int: Data] = [:]
        for field in try ASN1Element(content).set() {
            let parts = try field.sequence()
            guard parts.count == 3 else { throw FormError("has a field that is not in three parts") }
            let number = try parts[0].smallInteger()
            guard fields.updateValue(try parts[2].octets(), forKey: number) == nil else {
                throw FormError("has field \(number) twice")
            }
        }
        func optional<Value>(_ number: Int, _ read: (Data) -> Value?) throws -> Value? {
            guard let bytes = fields[number] else { return nil }
            guard let value = read(bytes) else { throw FormError("has an unusable field \(number)") }
            return value
        }
        func required<Value>(_ number: Int, _ read: (Data) -> Value?) throws -> Value {
            guard let value = try optional(number, read) else { throw FormError("lacks field \(number)") }
            return value
        }
        appID = try required(2, \.utf8Text)
        leaf = try required(3) { $0 }
        type = try required(6, \.utf8Text)
        createdAt = try required(12, Self.time)
        riskMetric = try optional(17) { $0.utf8Text.flatMap { UInt32($0) }.map { Int($0) } }
        notBefore = try optional(19, Self.time)
        expiresAt = try required(21, Self.time)
    }

    private static func time(_ bytes: Data) -> Time? {
        guard let text = bytes.utf8Text, let date = Date(rfc3339: text) else { return nil }
        return Time(text: text, date: date)
    }
}
