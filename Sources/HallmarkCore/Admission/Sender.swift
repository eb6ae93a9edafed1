import Foundation
package import HallmarkCrypto
package import HallmarkVerifier
package import HallmarkWire

/// Whom a request has been shown to come from. The only ways to make one are below, and each verifies a signature
/// or takes a token that has been verified. It is a class because it is large, and each copy would cost time.
package final class Sender<Credential> {
    package let id: InstanceID
    package let appID: String
    package let kind: TokenKind
    package let key: SenderKey
    package let credential: Credential

    private init(id: InstanceID, appID: String, kind: TokenKind, key: SenderKey, credential: Credential) {
        self.id = id
        self.appID = appID
        self.kind = kind
        self.key = key
        self.credential = credential
    }

    /// A token or an attestation may be sent many times. Any other signature must be accepted only once.
    var isCredentialReusable: Bool { Credential.self == VerifiedToken.self || Credential.self == Attestation.self }

    /// Nil for a new key, and for a token that has no instance.
    package var instance: Instance? { if case .enrolled(let instance) = key { instance } else { nil } }
}

package indirect enum SenderKey {
    case enrolled(Instance)
    /// The key is attested, but not stored yet.
    case new(Attestation)
    /// A `debug` or `device_check` token has no attested key. During an outage's grace, any token may lack its row.
    case tokenOnly(VerifiedToken)
}

extension Sender where Credential == Attestation {
    /// Authenticates by an attestation alone. Anyone who has seen an attestation can send it again.
    package static func attesting(
        _ parsed: any ParsedAttestation, _ claim: KeyClaim, stored: Instance?, _ context: RequestContext
    ) async throws -> Sender {
        let attestation = try await verify(parsed, claim, context)
        // An imported key may have been stored without its chain, so this chain is checked too.
        try context.config.requireNotLeaked(attestation.enrolment)
        let enrolment = stored?.enrolment ?? attestation.enrolment
        return Sender(
            id: InstanceID(keyID: claim.keyID), appID: enrolment.appID, kind: enrolment.kind(usedBy: nil),
            key: stored.map(SenderKey.enrolled) ?? .new(attestation), credential: attestation)
    }
}

extension Sender where Credential == Assertion {
    /// Authenticates a new key: by its attestation, then its auth key, then its assertion.
    static func registering(
        _ parsed: any ParsedAttestation, _ claim: KeyClaim, authKey: Data?, account: String?,
        body: SignedBody<some Any>,
        assertion: AssertionClaim, _ context: RequestContext
    ) async throws -> Sender {
        var attestation = try await verify(parsed, claim, context)
        attestation.enrolment.authKey = authKey
        attestation.claimedAccount = account
        let enrolment = attestation.enrolment
        try body.requireAuthKey(of: enrolment, isRequired: context.rules.apps.app(of: enrolment).requiresAuthKey)
        let verified = try await assertion.parsed.verify(by: enrolment, over: assertion.hash)
        return Sender(
            id: InstanceID(keyID: claim.keyID), appID: enrolment.appID, kind: enrolment.kind(usedBy: verified.build),
            key: .new(attestation), credential: verified)
    }

    /// Authenticates an enrolled key: by its auth key, then its assertion.
    static func renewing(_ instance: Instance, body: SignedBody<some Any>, assertion: AssertionClaim, apps: AppRegistry)
        async throws -> Sender
    {
        let enrolment = instance.enrolment
        try body.requireAuthKey(of: enrolment, isRequired: apps.app(of: enrolment).requiresAuthKey)
        return try await asserting(assertion.parsed, over: assertion.hash, by: instance)
    }

    /// Authenticates an enrolled key by an assertion alone.
    package static func asserting(_ parsed: any ParsedAssertion, over hash: ClientDataHash, by instance: Instance)
        async throws -> Sender
    {
        let enrolment = instance.enrolment
        let verified = try await parsed.verify(by: enrolment, over: hash)
        return Sender(
            id: instance.id, appID: enrolment.appID, kind: enrolment.kind(usedBy: verified.build),
            key: .enrolled(instance), credential: verified)
    }
}

/// The signature of a body by an attested key that is also its own auth key, as on Android.
package struct Possession {
    /// A later attestation of another key, which the body carried.
    package let attestation: Attestation?
}

extension Sender where Credential == Possession {
    /// Authenticates a new key: by its attestation, then its signature of the body.
    package static func registering(
        _ parsed: any ParsedAttestation, _ claim: KeyClaim, account: String?, body: SignedBody<some Any>,
        _ context: RequestContext
    ) async throws -> Sender {
        var attestation = try await verify(parsed, claim, context)
        attestation.enrolment.authKey = attestation.enrolment.publicKey
        attestation.claimedAccount = account
        let enrolment = attestation.enrolment
        try body.requireAuthKey(of: enrolment, isRequired: true)
        return Sender(
            id: InstanceID(keyID: claim.keyID), appID: enrolment.appID, kind: enrolment.kind(usedBy: nil),
            key: .new(attestation), credential: Possession(attestation: nil))
    }

    /// Authenticates an enrolled key by its signature of the body. Only then is a later attestation verified.
    package static func renewing(
        _ instance: Instance, body: SignedBody<some Any>, later: (parsed: any ParsedAttestation, claim: KeyClaim)?,
        _ context: RequestContext
    ) async throws -> Sender {
        let enrolment = instance.enrolment
        try body.requireAuthKey(of: enrolment, isRequired: true)
        var attestation: Attestation?
        if let later { attestation = try await verify(later.parsed, later.claim, context) }
        return Sender(
            id: instance.id, appID: enrolment.appID, kind: enrolment.kind(usedBy: nil), key: .enrolled(instance),
            credential: Possession(attestation: attestation))
    }
}

extension Sender where Credential == Void {
    /// Authenticates by the auth key alone, which an app shares with its extensions.
    static func usingAuthKey(_ instance: Instance, body: SignedBody<some Any>) throws -> Sender {
        guard instance.enrolment.authKey != nil else {
            throw Problem(.authKeyRequired, "This key was attested with no auth key, which this route needs.")
        }
        try body.requireAuthKey(of: instance.enrolment, isRequired: true)
        return Sender(
            id: instance.id, appID: instance.enrolment.appID,
            kind: instance.kind == .development ? .development : .delegated, key: .enrolled(instance), credential: ())
    }
}

extension Sender where Credential == VerifiedToken {
    /// Authenticates by a token. Its signature was verified in step 1, since only that makes a `VerifiedToken`.
    static func holding(_ token: VerifiedToken, of id: InstanceID, stored: Instance?, _ context: RequestContext) throws
        -> Sender
    {
        let needsRow = token.kind.hasInstance && !context.isInOutageGrace
        let instance = needsRow ? try stored.required() : stored
        let key = instance.map(SenderKey.enrolled) ?? .tokenOnly(token)
        return Sender(id: id, appID: token.appID, kind: token.kind, key: key, credential: token)
    }
}

extension TokenKind {
    var hasInstance: Bool { self != .debug && self != .deviceCheck }
}

extension Instance? {
    package func required() throws -> Instance {
        guard let self else { throw Problem.unknownInstance }
        return self
    }
}

/// Verifying a chain takes about a millisecond, so only a few run at once.
private func verify(_ parsed: any ParsedAttestation, _ claim: KeyClaim, _ context: RequestContext) async throws
    -> Attestation
{
    let limiter = context.rules.attestationLimiter
    guard await limiter.enter() else { throw Problem.overloaded }
    defer { limiter.leave() }
    let attestation = try await parsed.verify(claim, at: context.now)
    context.remark = attestation.remark
    return attestation
}
