package import HallmarkCore
package import HallmarkWire

/// Grants tokens to Android instances.
package struct AndroidGrantService: Sendable {
    private let grants: GrantService
    private let provider: KeyAttestationProvider

    package init(grants: GrantService, provider: KeyAttestationProvider) {
        self.grants = grants
        self.provider = provider
    }

    package func register(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await grants.grant(
            .grant("register", on: .android), for: (body, provider), as: AndroidRegistration.self, from: source)
    }

    package func renew(_ body: Body, from source: RequestSource = RequestSource()) async -> Decision<Grant> {
        await grants.grant(.grant("renew", on: .android), for: (body, provider), as: AndroidRenewal.self, from: source)
    }
}
