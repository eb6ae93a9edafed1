import Foundation
import HallmarkCore
import HallmarkWire

/// The body of a registration or a renewal that names this service and a fresh challenge. Its signature is unchecked.
struct AndroidBody {
    typealias Input = (body: Body, provider: KeyAttestationProvider)

    let signed: SignedBody<AndroidRequest>
    let challenge: Challenge

    /// Checks only the form.
    static func parse(_ body: Body, as type: TextType) throws -> SignedBody<AndroidRequest> {
        guard case .signed = body else {
            throw Problem(.malformed, "The body must be a JWS by the attested key, sent as \(MediaType.jwt).")
        }
        let signed = try SignedBody<AndroidRequest>(body)
        guard !signed.hasDERSignature else { throw Problem.derSignature }
        try signed.request.validate(as: type)
        return signed
    }

    init(_ signed: SignedBody<AndroidRequest>, _ context: RequestContext) throws {
        self.signed = signed
        try context.rules.requireService(signed.request.service, in: AndroidRequest.place)
        challenge = try context.challenges.fresh(signed.request.challenge, in: AndroidRequest.place, at: context.now)
    }

    /// There is no counter, so marking the challenge as used is what stops a replay.
    func renewal(at now: Date) -> Renewal {
        let request = signed.request
        let report = Report(device: request.device, signals: request.signals ?? [], build: .android, time: now)
        return Renewal(challenge: challenge, counter: nil, report: report)
    }
}
