package import Foundation
import HallmarkCrypto
import HallmarkWire

/// A challenge that this service issued.
package struct Challenge: Sendable, Codable, Equatable {
    package let nonce: Data
    /// Unix seconds.
    package let issuedAt: Int64
    /// Nil until a backup has been restored.
    var generation: Int?

    /// The seconds for which an assertion may use a challenge.
    package static let lifetime: TimeInterval = 300

    private enum CodingKeys: String, CodingKey {
        case nonce
        case issuedAt = "iat"
        case generation = "gen"
    }

    package init(nonce: Data, issuedAt: Int64) {
        self.nonce = nonce
        self.issuedAt = issuedAt
    }

    package var expiresAt: Date { Date(unixSeconds: issuedAt) + Self.lifetime }

    func age(at now: Date) -> TimeInterval { now.timeIntervalSince(Date(unixSeconds: issuedAt)).rounded(.down) }
}

/// Issues and recognises challenges. They are signed rather than stored, so a flood of requests cannot evict one.
package struct Challenges: Sendable {
    /// How far another replica's clock may be ahead.
    static let skew: TimeInterval = 5

    let key: SecretKey
    /// There are two while the master secret is being replaced.
    let acceptedKeys: [SecretKey]
    let generation: Int

    func issue(at now: Date) throws -> ChallengeReply {
        var challenge = Challenge(nonce: try randomBytes(16), issuedAt: now.unixSeconds)
        challenge.generation = generation == 0 ? nil : generation
        let text = try JWS.sign(JSON.encode(challenge), type: JWSType.challenge, with: key)
        return ChallengeReply(challenge: text, expiresIn: Int(Challenge.lifetime))
    }

    /// Checks an assertion's challenge, which must be recent to show that the client holds the key now.
    package func fresh(_ text: String, in field: String, at now: Date) throws -> Challenge {
        guard let challenge = try recognise(text, at: now) else {
            throw Problem(.challengeInvalid, "\(field): \(Self.notOurs) Get a new one from \(Route.challenge).")
        }
        guard challenge.generation ?? 0 == generation else {
            throw Problem(
                .challengeExpired, "\(field): the challenge is from before the database was restored. Get a new one.")
        }
        guard challenge.age(at: now) <= Challenge.lifetime else {
            throw Problem(
                .challengeExpired, "\(field): \(Self.tooOld(challenge, now, Challenge.lifetime)) Get a new one.")
        }
        return challenge
    }

    /// Checks an attestation's challenge. It may be older, because a phone retries an attestation over the same bytes.
    package func withinWindow(_ text: String, window: TimeInterval, at now: Date) throws -> Challenge {
        guard let challenge = try recognise(text, at: now) else {
            throw Problem(.attestationExpired, "attestation_data: \(Self.notOurs) Attest a new key.")
        }
        guard challenge.age(at: now) <= window else {
            throw Problem(
                .attestationExpired, "attestation_data: \(Self.tooOld(challenge, now, window)) Attest a new key.")
        }
        return challenge
    }

    private func recognise(_ text: String, at now: Date) throws -> Challenge? {
        guard let jws = try? JWS(parsing: Data(utf8Of: text), name: "challenge") else { return nil }
        guard jws.header.typ == JWSType.challenge else { return nil }
        guard try acceptedKeys.contains(where: jws.isSigned) else { return nil }
        let challenge = try JSON.decode(Challenge.self, from: jws.payload, name: "challenge")
        guard challenge.age(at: now) >= -Self.skew else {
            // The replicas' clocks disagree. This code tells the phone to retry, so it keeps its key.
            throw Problem(
                .challengeInvalid,
                "The challenge was issued at \(Date(unixSeconds: challenge.issuedAt).rfc3339), but the service's "
                    + "clock says \(now.rfc3339). Try again, and check the clocks of its hosts.")
        }
        return challenge
    }

    private static let notOurs = "the challenge is not one that this service issued."

    private static func tooOld(_ challenge: Challenge, _ now: Date, _ limit: TimeInterval) -> String {
        "the challenge is \(Int(challenge.age(at: now))) seconds old, and the limit is \(Int(limit))."
    }
}
