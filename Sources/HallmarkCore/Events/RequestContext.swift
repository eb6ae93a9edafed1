package import Foundation
import HallmarkCrypto
import HallmarkWire

/// What one request's checks read, and what they note for its event. It cannot reach the store.
package final class RequestContext {
    /// The request's only reading of the clock.
    package let now: Date
    package let config: ConfigSnapshot
    package let rules: AdmissionRules

    package var keyHash: String?
    package var remark: String?
    var isNewKey = false
    /// The platform of the request's evidence, once that is known.
    var platform: Platform?
    /// Set if the store could not confirm that `config` is current. The pipeline acts on it in step 2.
    var configFailure: StoreError?
    /// Whether this is a token-level check that goes on although the store does not answer.
    var isInOutageGrace = false
    /// Set once the sender is authenticated. Only then is a refusal stored with the instance.
    var authenticatedInstance: Instance?
    /// The instance that a token with a good signature names. Its row may be deleted or unreadable.
    var tokenHolder: (id: InstanceID, appID: String)?
    /// Set by a guard that has limits. A signed request's write applies them.
    var limits: GuardLimits?

    init(now: Date, config: ConfigSnapshot, rules: AdmissionRules) {
        self.now = now
        self.config = config
        self.rules = rules
    }

    package var policy: Policy { config.policy }

    var sender: (id: InstanceID, appID: String)? {
        tokenHolder ?? authenticatedInstance.map { ($0.id, $0.enrolment.appID) }
    }

    package var challenges: Challenges { config.keyring.challenges }
}
