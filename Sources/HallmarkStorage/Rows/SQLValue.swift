import Foundation
import HallmarkCore
import HallmarkCrypto
import HallmarkWire

/// A value bound to a statement or read from a row.
enum SQLValue: Equatable {
    case null
    case integer(Int64)
    case text(String)
    case blob(Data)
}

protocol SQLConvertible {
    var sqlValue: SQLValue { get }
    init?(sqlValue: SQLValue)
}

/// A row of a result, read from left to right or by position.
struct Row {
    private let values: [SQLValue]
    private var nextIndex = 0

    init(_ values: [SQLValue]) { self.values = values }

    mutating func next<Value: SQLConvertible>(_: Value.Type = Value.self) throws -> Value {
        defer { nextIndex += 1 }
        return try value(at: nextIndex)
    }

    func value<Value: SQLConvertible>(at index: Int) throws -> Value {
        guard values.indices.contains(index) else { throw StoreError("a row has no column \(index + 1)") }
        guard let value = Value(sqlValue: values[index]) else {
            throw StoreError("column \(index + 1) of a row is damaged")
        }
        return value
    }

    func starting(at index: Int) -> Row {
        var row = self
        row.nextIndex = index
        return row
    }

    func isNull(at index: Int) -> Bool { values.indices.contains(index) && values[index] == .null }
}

extension Optional: SQLConvertible where Wrapped: SQLConvertible {
    var sqlValue: SQLValue { self?.sqlValue ?? .null }

    init?(sqlValue: SQLValue) {
        if sqlValue == .null {
            self = .none
        } else if let value = Wrapped(sqlValue: sqlValue) {
            self = .some(value)
        } else {
            return nil
        }
    }
}

extension SQLValue: SQLConvertible {
    var sqlValue: SQLValue { self }

    init?(sqlValue: SQLValue) { self = sqlValue }
}

extension Int64: SQLConvertible {
    var sqlValue: SQLValue { .integer(self) }

    init?(sqlValue: SQLValue) { if case .integer(let value) = sqlValue { self = value } else { return nil } }
}

extension String: SQLConvertible {
    var sqlValue: SQLValue { .text(self) }

    init?(sqlValue: SQLValue) { if case .text(let value) = sqlValue { self = value } else { return nil } }
}

extension Data: SQLConvertible {
    var sqlValue: SQLValue { .blob(self) }

    init?(sqlValue: SQLValue) { if case .blob(let value) = sqlValue { self = value } else { return nil } }
}

extension UInt32: SQLConvertible {
    var sqlValue: SQLValue { .integer(Int64(self)) }

    init?(sqlValue: SQLValue) {
        guard let value = Int64(sqlValue: sqlValue) else { return nil }
        self.init(exactly: value)
    }
}

extension Int: SQLConvertible {
    var sqlValue: SQLValue { .integer(Int64(self)) }

    init?(sqlValue: SQLValue) {
        if case .integer(let value) = sqlValue { self.init(exactly: value) } else { return nil }
    }
}

extension Bool: SQLConvertible {
    var sqlValue: SQLValue { .integer(self ? 1 : 0) }

    init?(sqlValue: SQLValue) { if case .integer(let value) = sqlValue { self = value != 0 } else { return nil } }
}

extension InstanceID: SQLConvertible {
    var sqlValue: SQLValue { .blob(bytes) }

    init?(sqlValue: SQLValue) { if case .blob(let value) = sqlValue { self.init(bytes: value) } else { return nil } }
}

/// Unix seconds.
extension Date: SQLConvertible {
    var sqlValue: SQLValue { .integer(unixSeconds) }

    init?(sqlValue: SQLValue) {
        guard let seconds = Int64(sqlValue: sqlValue) else { return nil }
        self.init(unixSeconds: seconds)
    }
}

extension SQLConvertible where Self: RawRepresentable, RawValue: SQLConvertible {
    var sqlValue: SQLValue { rawValue.sqlValue }

    init?(sqlValue: SQLValue) {
        guard let rawValue = RawValue(sqlValue: sqlValue) else { return nil }
        self.init(rawValue: rawValue)
    }
}

extension AppAttestEnvironment: SQLConvertible {}
extension ValidationCategory: SQLConvertible {}
extension Network: SQLConvertible {}
extension Lease: SQLConvertible {}
extension ErrorCode: SQLConvertible {}
extension AccessKey.Role: SQLConvertible {}
