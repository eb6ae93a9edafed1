import Foundation
import HallmarkCrypto
import HallmarkWire

struct TokenIssuer: Sendable {
    let keys: SigningKeys
    let issuer: String
    let lifetime: TimeInterval
    let isUnderTestRoot: Bool

    /// Some JWT libraries refuse a token issued even two seconds ahead of their clock.
    private static let backdating: Int64 = 10

    func grant(to id: InstanceID, enrolment: Enrolment, report: Report, at now: Date) throws -> Grant {
        let kind: TokenKind = enrolment.isDevelopment || report.category == .development ? .development : .production
        let claims = TokenClaims(
            iss: issuer, sub: id.hex,
            aud: TokenClaims.audience(appID: enrolment.appID, kind: kind, underTestRoot: isUnderTestRoot),
            iat: now.unixSeconds - Self.backdating, exp: (now + lifetime).unixSeconds,
            jti: try randomBytes(16).base64URL, kind: kind,
            flags: enrolment.hasValidReceipt ? [] : [ErrorCode.receiptInvalid.rawValue],
            authKey: enrolment.authKey.map(JWK.init))
        return Grant(
            instanceID: id.hex, token: try keys.sign(claims), expiresIn: Int(lifetime), serverTime: now.unixSeconds)
    }
}
