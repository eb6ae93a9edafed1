package import Foundation
import HallmarkCrypto
package import HallmarkVerifier
package import HallmarkWire

/// What the service decides, with no HTTP and no SQL. The checks run in the order that docs/protocol.md gives.
package struct Service: Sendable {
    private let rules: ServiceRules
    private let apps: AppDirectory
    private let challenges: Challenges
    private let tokens: TokenIssuer
    private let brake: ReattestBrake
    private let store: any Store
    private let clock: @Sendable () -> Date

    /// Far longer than a challenge lives, so that a clock which is set back does not revive a spent one.
    private static let spentChallengeRetention: TimeInterval = 3600

    package init(
        rules: ServiceRules, roots: TrustRoots, secret: MasterSecret, store: any Store,
        clock: @escaping @Sendable () -> Date
    ) async throws {
        guard let issuer = rules.urls.first else { throw StartError("The service needs a url.") }
        self.rules = rules
        self.store = store
        self.clock = clock
        apps = try AppDirectory(rules.apps, roots: roots)
        challenges = Challenges(key: secret.challengeKey)
        brake = ReattestBrake(perSecond: rules.reattestPerSecond)
        let fingerprint = roots.testRootFingerprint
        tokens = TokenIssuer(
            keys: try await SigningKeys(from: store, secret: secret, testRootFingerprint: fingerprint, at: clock()),
            issuer: issuer.text, lifetime: rules.tokenLifetime, isUnderTestRoot: fingerprint != nil)
    }

    package var publishedKeys: JWKSet { tokens.keys.published }

    package func challenge() throws -> ChallengeReply { try challenges.issue(at: clock()) }

    package func register(_ body: Body) async -> Decision {
        await decide { now, notes in try await register(Envelope(body), at: now, notes: &notes) }
    }

    package func renew(_ body: Body) async -> Decision {
        await decide { now, notes in try await renew(Envelope(body), at: now, notes: &notes) }
    }

    /// Forgets old spent challenges, in batches short enough not to hold admissions up.
    package func sweep() async throws {
        let (cutoff, batch) = (clock() - Self.spentChallengeRetention, 1000)
        while try await store.forgetChallenges(issuedBefore: cutoff, limit: batch) == batch, !Task.isCancelled {}
    }

    private func register(
        _ envelope: Envelope<RegisterRequest>, at now: Date, notes: inout Decision.Notes
    ) async throws -> Grant {
        let request = envelope.request
        try request.validate()
        let id = InstanceID(keyID: request.keyID)
        notes.keyHash = id.keyHash
        let presence = try Presence(request.presence, as: .register)
        var known = try await store.instance(id)
        if known == nil {
            if let grant = try await enrol(id, envelope, presence, at: now, notes: &notes) { return grant }
            known = try await store.instance(id)
        }
        // For a known key the attestation is not read: this is how a lost reply is mended.
        return try await renew(known, envelope, presence, challenge: freshChallenge(in: presence, at: now), at: now)
    }

    private func renew(_ envelope: Envelope<RenewRequest>, at now: Date, notes: inout Decision.Notes) async throws
        -> Grant
    {
        try envelope.request.validate()
        let presence = try Presence(envelope.request, as: .renew)
        guard let id = presence.text.instanceID.flatMap(InstanceID.init(hex:)) else {
            throw Problem(.malformed, "assertion_data: instance_id must be the 32 hex digits that the grant gave.")
        }
        notes.keyHash = id.keyHash
        let challenge = try freshChallenge(in: presence, at: now)
        return try await renew(store.instance(id), envelope, presence, challenge: challenge, at: now)
    }

    /// Returns nil if another request enrolled the key first.
    private func enrol(
        _ id: InstanceID, _ envelope: Envelope<RegisterRequest>, _ presence: Presence, at now: Date,
        notes: inout Decision.Notes
    ) async throws -> Grant? {
        let newKey = try NewKey(envelope.request)
        try requireService(newKey.text.service, in: "attestation_data")
        let challenge = try freshChallenge(in: presence, at: now)
        let attested = try challenges.attested(newKey.text.challenge, window: rules.attestationWindow, at: now)
        let entry = apps.entry(for: newKey.attestation)
        let (enrolment, key) = try newKey.verified(
            by: entry.verifier, challenge: attested, clockSkew: rules.clockSkew, at: now)
        notes.remark = key.receiptError?.reason
        let (counter, report) = try prove(enrolment, entry, envelope, presence, at: now)
        let admission = Admission(
            instanceID: id, challenge: challenge, counter: counter, report: report, enrolment: enrolment,
            receipt: key.receipt?.bytes)
        let outcome = try await store.admit(admission)
        return outcome == .alreadyEnrolled
            ? nil : try grant(after: outcome, of: admission, enrolment: enrolment, at: now)
    }

    private func renew(
        _ instance: Instance?, _ envelope: Envelope<some Any>, _ presence: Presence, challenge: Challenge, at now: Date
    ) async throws -> Grant {
        guard let instance else { throw Self.unknownInstance }
        let entry = try apps.entry(for: instance.enrolment)
        let (counter, report) = try prove(instance.enrolment, entry, envelope, presence, at: now)
        try entry.requireStillAccepted(instance.enrolment)
        let admission = Admission(instanceID: instance.id, challenge: challenge, counter: counter, report: report)
        return try await grant(after: store.admit(admission), of: admission, enrolment: instance.enrolment, at: now)
    }

    /// Checks that the sender holds the enrolment's keys: first the auth key, then the attested one.
    private func prove(
        _ enrolment: Enrolment, _ entry: AppDirectory.Entry, _ envelope: Envelope<some Any>, _ presence: Presence,
        at now: Date
    ) throws -> (counter: UInt32, report: Report) {
        try envelope.requirePossession(of: enrolment.authKey, isRequired: entry.app.requiresAuthKey)
        let assertion = try presence.verified(by: entry.verifier, publicKey: enrolment.publicKey)
        let text = presence.text
        let report = Report(
            device: text.device, signals: text.signals ?? [], category: assertion.build.category, time: now)
        return (assertion.counter, report)
    }

    private func grant(
        after outcome: Admission.Outcome, of admission: Admission, enrolment: Enrolment, at now: Date
    ) throws -> Grant {
        switch outcome {
        case .admitted:
            return try tokens.grant(to: admission.instanceID, enrolment: enrolment, report: admission.report, at: now)
        case .challengeUsed:
            throw Problem(.challengeUsed, "This instance has spent that challenge. Get a new one, and sign again.")
        case .replayed:
            throw Problem(
                .replayed, "The counter \(admission.counter) has been used, or is too old to tell. Sign again.")
        case .unknownInstance:
            throw Self.unknownInstance
        case .alreadyEnrolled:
            throw StoreError("the store took a renewal for an enrolment")
        }
    }

    private func freshChallenge(in presence: Presence, at now: Date) throws -> Challenge {
        try requireService(presence.text.service, in: "assertion_data")
        return try challenges.fresh(presence.text.challenge, at: now)
    }

    private func requireService(_ named: String, in field: String) throws {
        guard rules.urls.contains(ServiceURL(named)) else {
            throw Problem(
                .wrongService,
                "\(field): service is \(named.quoted), but this service is \(tokens.issuer.quoted). "
                    + "Correct the app, or add that address to the service's url setting.")
        }
    }

    private func decide(_ work: (Date, inout Decision.Notes) async throws -> Grant) async -> Decision {
        var notes = Decision.Notes()
        let problem: Problem
        do {
            let grant = try await work(clock(), &notes)
            return Decision(result: .success(grant), notes: notes)
        } catch let refusal as Problem {
            problem = refusal
        } catch let refusal as VerificationError {
            problem = Problem(refusal.code, refusal.reason)
        } catch {
            // Our own faults say `retry`, so they never cost a phone its key.
            notes.remark = "\(error)"
            problem = error is StoreError ? .unavailable : .internalFault
        }
        return Decision(result: .failure(brake.applied(to: problem, at: clock())), notes: notes)
    }

    private static let unknownInstance = Problem(
        .unknownInstance, "No such instance is enrolled here. Attest a new key.")
}

extension Problem {
    package static let internalFault = Problem(.internal, "The service failed. Try again; its log has the cause.")

    package static let unavailable = {
        var problem = Problem(.unavailable, "The service cannot decide just now. Try again shortly.")
        problem.retryAfter = 1
        return problem
    }()
}
