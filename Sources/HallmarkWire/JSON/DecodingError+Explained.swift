import Foundation

extension DecodingError {
    /// A sentence that names the field and the fault.
    func explained(in document: String, syntaxFault: () -> String) -> String {
        func place(_ path: [any CodingKey]) -> String {
            let field = path.map { $0.intValue.map(String.init) ?? $0.stringValue.printable }.joined(separator: ".")
            return path.isEmpty ? document : "\(document): \(field)"
        }
        switch self {
        case .keyNotFound(let key, let context):
            return "\(place(context.codingPath + [key])) is missing."
        case .typeMismatch(let type, let context), .valueNotFound(let type, let context):
            return "\(place(context.codingPath)) must be \(Self.describe(type))."
        case .dataCorrupted(let context):
            if let fault = context.underlyingError as? Base64Error { return "\(place(context.codingPath)) \(fault)." }
            guard context.codingPath.isEmpty else { return "\(place(context.codingPath)) has an unusable value." }
            return "\(document) is not valid JSON. \(syntaxFault())"
        @unknown default:
            return "\(document) is not valid JSON."
        }
    }

    private static func describe(_ type: Any.Type) -> String {
        switch type {
        case is String.Type, is Data.Type: "a string"
        case is Bool.Type: "true or false"
        case is any Numeric.Type: "a number"
        case is [Any].Type: "a list"
        default: "an object"
        }
    }
}
