import Foundation
import HallmarkWire

/// A value in a policy document, and its path there. A fault is reported as `malformed`, and names both.
struct PolicyValue {
    let json: JSONValue
    let place: String

    func fault(_ predicate: String) -> Problem {
        Problem(.malformed, "\(place.isEmpty ? "The policy" : place) \(predicate)")
    }

    /// The members of an object whose names the operator chooses, in order. Null counts as absent.
    func entries() throws -> [(name: String, value: PolicyValue)] {
        guard case .object(let members) = json else { throw fault("must be an object, in braces.") }
        return members.filter { $0.value != .null }.sorted { $0.key < $1.key }.map { name, member in
            let isPlain = name.utf8.count <= 64 && name.isVisibleASCII
            return (
                name,
                PolicyValue(json: member, place: (place.isEmpty ? "" : "\(place).") + (isPlain ? name : name.quoted))
            )
        }
    }

    /// A misspelt field would silently switch a rule off, so it is refused.
    func fields(among names: [String]) throws -> [String: PolicyValue] {
        let entries = try entries()
        for (name, value) in entries where !names.contains(name) {
            throw value.fault("is not a field here. \(Spelling.advice(for: name, among: names))")
        }
        return Dictionary(uniqueKeysWithValues: entries)
    }

    /// A list, or one value that stands for a list of one.
    func items(atMost limit: Int) throws -> [PolicyValue] {
        guard case .list(let items) = json else { return [self] }
        guard items.count <= limit else { throw fault("has \(items.count) items, and the limit is \(limit).") }
        return items.enumerated().map { PolicyValue(json: $1, place: "\(place)[\($0)]") }
    }

    func parsed<Value>(as form: String, _ parse: (String) -> Value?) throws -> Value {
        guard case .string(let text) = json else { throw fault("must be \(form), in quotes.") }
        guard let value = parse(text.trimmed) else { throw fault("must be \(form), not \(text.quoted).") }
        return value
    }

    /// Text for people, in any language. Code that displays it must escape it.
    func text(atMost limit: Int) throws -> String {
        try parsed(as: "text of at most \(limit) bytes") { $0.utf8.count <= limit ? $0 : nil }
    }

    func label(atMost limit: Int) throws -> String {
        try parsed(as: "one line of 1 to \(limit) bytes") {
            (1...limit).contains($0.utf8.count) && $0.printable == $0 ? $0 : nil
        }
    }

    func choice<Choice: RawRepresentable<String> & CaseIterable>(_: Choice.Type) throws -> Choice {
        try parsed(as: "one of \(Choice.allCases.map(\.rawValue).joined(separator: ", "))") {
            Choice(rawValue: $0.lowercased())
        }
    }

    /// As a number, 16.10 would read as 16.1, so only a whole version may be written without quotes.
    func version() throws -> Version {
        if case .number(let number) = json, let whole = UInt16(exactly: number),
            let version = Version(exactly: "\(whole)")
        {
            return version
        }
        return try parsed(as: "a version such as \"16.6.1\"", Version.init(exactly:))
    }

    /// OpenSSL prints fingerprints with colons.
    func sha256(of subject: String) throws -> Data {
        try parsed(as: "the SHA-256 of \(subject), in 64 hex digits") { text in
            Data(hex: text.filter { $0 != ":" }).flatMap { $0.count == 32 ? $0 : nil }
        }
    }

    func date() throws -> Date {
        try parsed(
            as: "a date such as 2027-01-31, which starts at midnight UTC, or a time such as 2027-01-31T09:00:00Z"
        ) {
            Date(rfc3339: $0) ?? Date(rfc3339: "\($0)T00:00:00Z")
        }
    }

    func number(in range: ClosedRange<Int>) throws -> Double {
        guard case .number(let number) = json, (Double(range.lowerBound)...Double(range.upperBound)).contains(number)
        else {
            throw fault("must be a number from \(range.lowerBound) to \(range.upperBound), with no quotes.")
        }
        return number
    }

    func wholeNumber(in range: ClosedRange<Int>) throws -> Int {
        guard let whole = Int(exactly: try number(in: range)) else { throw fault("must be a whole number.") }
        return whole
    }

    func bool() throws -> Bool {
        guard case .bool(let bool) = json else { throw fault("must be true or false, with no quotes.") }
        return bool
    }
}
