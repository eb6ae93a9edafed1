package import Foundation
package import HallmarkVerifier
import HallmarkWire

/// What an authorized request asks the store to record. An `account` links the instance to it, or must match.
package indirect enum Admission: Sendable {
    /// A new key that also gets a token.
    case register(Attestation, Renewal, account: String?)
    /// A new key from a backend's own protocol.
    case enrol(Attestation, account: String?)
    case renew(Renewal)
    /// A request that only the auth key has signed.
    case authKey(Challenge)
    case assertion(ReplayCheck, account: String?)
    /// With no account and no limits, this marks the proof as used and leaves the instance's row alone.
    case proof(VerifiedProof, account: String?)
}

/// An assertion over a fresh challenge and a description of the phone.
package struct Renewal: Sendable {
    package let challenge: Challenge
    package let counter: UInt32?
    package let report: Report
    /// The attributes from a later attestation of the same phone, if the renewal came with one.
    package var freshAttributes: PlatformAttributes?

    package init(challenge: Challenge, counter: UInt32?, report: Report) {
        self.challenge = challenge
        self.counter = counter
        self.report = report
    }
}

/// How the store recognises a second use of an assertion that uses up no challenge.
package enum ReplayCheck: Sendable {
    case counter(UInt32)
    /// For a platform with no counter. The digest is of the signed text, because anyone can alter an ECDSA signature.
    case digest(Data, until: Date)
}

extension Admission {
    package var attestation: Attestation? {
        switch self {
        case .register(let attestation, _, _), .enrol(let attestation, _): attestation
        case .renew, .authKey, .assertion, .proof: nil
        }
    }

    var renewal: Renewal? {
        switch self {
        case .register(_, let renewal, _), .renew(let renewal): renewal
        case .enrol, .authKey, .assertion, .proof: nil
        }
    }

    package var account: String? {
        switch self {
        case .register(_, _, let account), .enrol(_, let account): account
        case .assertion(_, let account), .proof(_, let account): account
        case .renew, .authKey: nil
        }
    }

    /// Only a backend, with its key, can. A registration's account is the app's own claim.
    var vouchesForAccount: Bool { if case .register = self { false } else { account != nil } }

    var isAssertion: Bool {
        switch self {
        case .register, .renew, .assertion: true
        case .enrol, .authKey, .proof: false
        }
    }

    package var counter: UInt32? {
        if case .assertion(.counter(let counter), _) = self { counter } else { renewal?.counter }
    }

    /// The challenge to mark as used. No admission has both a challenge and a digest.
    package var challenge: Challenge? {
        if case .authKey(let challenge) = self { challenge } else { renewal?.challenge }
    }

    /// The digest to mark as used.
    package var digest: (bytes: Data, keptUntil: Date)? {
        switch self {
        case .assertion(.digest(let bytes, let time), _): (bytes, time)
        case .proof(let proof, _): (proof.id, proof.expiresAt)
        case .assertion(.counter, _), .register, .enrol, .renew, .authKey: nil
        }
    }

    /// The answer if the challenge or the digest has been used before.
    var replayRefusal: Problem {
        switch self {
        case .proof:
            Problem(.replayed, "This proof has been used. Check that nothing sends a request, or checks it, twice.")
        case .assertion:
            Problem(.replayed, "This assertion has been used. Sign again.")
        case .register, .enrol, .renew, .authKey:
            Problem(.challengeUsed, "This instance has already used that challenge. Get a new one, and sign again.")
        }
    }
}
