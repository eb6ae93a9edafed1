import Foundation
import HallmarkCrypto
import HallmarkServiceSupport
import HallmarkTestSupport
import HallmarkVerifier
import Testing

@testable import HallmarkCore
@testable import HallmarkServer

/// A route that is written wrongly fails closed.
struct RouteFaultTests {
    /// Checks a real assertion, and then does whatever the test says.
    private struct CarelessRequest: InstanceRequest {
        let platform: Platform? = .apple
        typealias Input = (header: String, claimed: InstanceID, signer: Instance, admission: Admission?)

        let input: Input
        var subject: Subject { .instance(input.claimed) }

        init(identifying input: Input, _ context: RequestContext) { self.input = input }

        func authenticate(_ stored: Instance?, _ context: RequestContext) async throws -> Sender<Assertion> {
            let signed = try SignedRequest(parsing: input.header, apps: context.rules.apps)
            return try await .asserting(signed.assertion, over: signed.hash, by: input.signer)
        }

        func authorize(_ active: ActiveSender<Assertion>, _ context: RequestContext) -> Admission? { input.admission }
    }

    private func fault(claimingAnother: Bool = false, admission: Admission?) async throws -> RouteFault? {
        let harness = try await Harness()
        let service = harness.service
        var app = try await harness.enrolled()
        let other = try await harness.enrolled()
        let input = try await CarelessRequest.Input(
            app.assertion(for: order, challenge: harness.challenge()), (claimingAnother ? other : app).instanceID,
            #require(harness.store.instance(app.instanceID)), admission)
        let context = RequestContext(
            now: harness.clock.now, config: service.config.lastKnown, rules: service.admissionRules)
        do {
            let admitted = try await service.pipeline.admit(input, as: CarelessRequest.self, context)
            _ = try await TokenIssuer(issuer: serviceURL, lifetime: 60, config: service.config)
                .grant(to: admitted, at: context.now)
            return nil
        } catch let fault as RouteFault {
            return fault
        }
    }

    @Test func anAssertionMustBeSpent() async throws { #expect(try await fault(admission: nil) == .nothingSpent) }

    @Test func theSenderMustBeTheSubject() async throws {
        let admission = Admission.assertion(.counter(9), account: nil)
        #expect(try await fault(claimingAnother: true, admission: admission) == .wrongSender)
    }

    @Test func aTokenNeedsASpentChallenge() async throws {
        #expect(try await fault(admission: .assertion(.counter(9), account: nil)) == .noChallengeSpent)
    }
}
