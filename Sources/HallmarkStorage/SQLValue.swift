import Foundation
import HallmarkCore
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

/// A row, read from left to right.
struct Row {
    private var values: ArraySlice<SQLValue>

    init(_ values: [SQLValue]) { self.values = values[...] }

    mutating func next<Value: SQLConvertible>(_: Value.Type = Value.self) throws -> Value {
        guard let value = values.popFirst().flatMap(Value.init(sqlValue:)) else {
            throw StoreError("column \(values.startIndex) of a row is damaged")
        }
        return value
    }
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
