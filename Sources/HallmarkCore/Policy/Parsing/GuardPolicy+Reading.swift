import HallmarkWire

extension GuardPolicy {
    /// The codes with which a guard can refuse a request.
    private static let guardCodes: [ErrorCode] = [
        .malformed, .tooLarge, .tokenMissing, .tokenInvalid, .tokenExpired, .evidenceMissing, .proofInvalid,
        .proofExpired, .challengeInvalid, .challengeExpired, .badSignature, .requestMismatch, .replayed,
        .unknownInstance, .wrongApp, .wrongEnvironment, .wrongCategory, .methodNotAccepted, .accountMismatch,
        .updateRequired, .deviceBlocked, .riskDenied, .revoked, .leakedKey, .rateLimited, .unavailable, .internal,
        .tooNew,
    ]

    private static let year = 366 * 86_400

    init(_ value: PolicyValue) throws {
        let fields = try value.fields(among: [
            "mode", "enforce_percent", "enforce_only", "quota", "minimum_install_age",
        ])
        mode = try fields["mode"]?.choice(Guard.Mode.self)
        percent = try fields["enforce_percent"]?.wholeNumber(in: 0...100) ?? 100
        codes = try fields["enforce_only"].map(Self.codes(in:))
        quota = try fields["quota"].map(Self.quota(in:))
        minimumAge = try fields["minimum_install_age"]?.wholeNumber(in: 1...Self.year)
    }

    private static func quota(in value: PolicyValue) throws -> Quota {
        let fields = try value.fields(among: ["requests", "seconds"])
        guard let requests = fields["requests"], let seconds = fields["seconds"] else {
            throw value.fault("needs requests and seconds, such as { requests: 20, seconds: 86400 }.")
        }
        return try Quota(
            requests: requests.wholeNumber(in: 1...Int(Int32.max)), seconds: Int64(seconds.wholeNumber(in: 1...year)))
    }

    private static func codes(in list: PolicyValue) throws -> [ErrorCode] {
        let codes = try list.items(atMost: 100).map(code(in:))
        guard !codes.isEmpty else {
            throw list.fault("is empty. Leave it out to enforce every code, or set the mode to observe.")
        }
        return Set(codes).sorted { $0.rawValue < $1.rawValue }
    }

    /// A misspelt code would never be enforced, so it is refused.
    private static func code(in item: PolicyValue) throws -> ErrorCode {
        let name = try item.label(atMost: 64)
        guard let code = guardCodes.first(where: { $0.rawValue == name }) else {
            let advice = Spelling.advice(for: name, among: guardCodes.map(\.rawValue))
            throw item.fault("is not a code that a guard refuses with. \(advice)")
        }
        return code
    }
}
