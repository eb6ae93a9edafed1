package import Foundation
import HallmarkCrypto
package import HallmarkWire

/// Issues OAuth client attestations.
package struct ClientAttestationService: Sendable {
    private let issuer: String
    private let clients: [String: OAuthClient]
    private let tokenLifetime: TimeInterval
    private let decider: Decider
    private let pipeline: AdmissionPipeline
    private let config: ConfigCache
    private let store: any StatusEntryStore

    /// For each instance, in a UTC day.
    package static let dailyLimit = 100

    package init(
        issuer: String, clients: [String: OAuthClient], tokenLifetime: TimeInterval, decider: Decider,
        pipeline: AdmissionPipeline, config: ConfigCache, store: any StatusEntryStore
    ) {
        self.issuer = issuer
        self.clients = clients
        self.tokenLifetime = tokenLifetime
        self.decider = decider
        self.pipeline = pipeline
        self.config = config
        self.store = store
    }

    package func attest(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<
        ClientAttestationReply
    > {
        await decider.decide(.grant("client_attestation"), from: source, adapt: \.withoutReattest) { context in
            let input = ClientAttestationCheck.Input(body: body, clients: clients, tokenLifetime: tokenLifetime)
            let admitted = try await pipeline.admit(input, as: ClientAttestationCheck.self, context)
            let instance = try admitted.instance.required()
            let claims = ClientAttestationClaims(
                issuer: issuer, client: try admitted.request.client(of: instance), key: admitted.request.key,
                at: context.now)
            return ClientAttestationReply(
                clientAttestation: try await issue(claims, to: instance, context),
                expiresIn: Int(claims.expiresAt - context.now.unixSeconds))
        }
    }

    private func issue(_ claims: ClientAttestationClaims, to instance: Instance, _ context: RequestContext) async throws
        -> String
    {
        let entry = try await addEntry(for: instance.id, claims, context)
        do {
            // If a leak was listed since this request began, the search for its entries may have missed this one.
            let latest = config.lastKnown
            try latest.requireNotLeaked(instance.enrolment)
            return try await latest.keyring.sign(
                claims.encoded(with: entry), as: JWSType.clientAttestation, at: context.now)
        } catch {
            // Otherwise retries during an HSM's outage would use up the instance's limit.
            try? await store.removeStatusEntry(entry)
            throw error
        }
    }

    private func addEntry(for id: InstanceID, _ claims: ClientAttestationClaims, _ context: RequestContext) async throws
        -> StatusEntry
    {
        let outcome = try await store.addStatusEntry(
            for: id, expiringAt: Date(unixSeconds: claims.listExpiresAt), generation: context.config.generation,
            limit: Self.dailyLimit)
        switch outcome {
        case .added(let entry):
            return entry
        case .inactive:
            // The instance changed after the pipeline read it. The next try gets the exact refusal.
            throw Problem.unavailable
        case .overLimit:
            throw Problem.rateLimited(
                "This instance has had \(Self.dailyLimit) client attestations today. Reuse each until it expires.",
                retryAfter: Int(claims.dayEnd - context.now.unixSeconds))
        }
    }
}
