package struct TokenClaims: Sendable, Codable {
    package struct Confirmation: Sendable, Codable {
        package let jwk: JWK

        private enum CodingKeys: String, CodingKey {
            case jwk
        }
    }

    package let iss: String
    package let sub: String
    package let aud: String
    package let iat: Int64
    package let exp: Int64
    package let jti: String
    package let kind: TokenKind
    package let flags: [String]
    package let cnf: Confirmation?

    private enum CodingKeys: String, CodingKey {
        case iss, sub, aud, iat, exp, jti, kind, flags, cnf
    }

    package init(
        iss: String, sub: String, aud: String, iat: Int64, exp: Int64, jti: String, kind: TokenKind, flags: [String],
        authKey: JWK?
    ) {
        self.iss = iss
        self.sub = sub
        self.aud = aud
        self.iat = iat
        self.exp = exp
        self.jti = jti
        self.kind = kind
        self.flags = flags
        cnf = authKey.map(Confirmation.init)
    }

    package static let testPrefix = "test:"

    /// Only a production token under Apple's roots has the App ID alone, so checking `aud` alone is safe.
    package static func audience(appID: String, kind: TokenKind, underTestRoot: Bool) -> String {
        let prefix = underTestRoot ? testPrefix : ""
        let suffix = kind == .production ? "" : "#\(kind.rawValue)"
        return prefix + appID + suffix
    }
}
