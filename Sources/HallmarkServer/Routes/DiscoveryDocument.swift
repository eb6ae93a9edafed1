import HallmarkCore
import HallmarkWire

/// What OpenID Connect Discovery asks of an issuer that only signs tokens. Gateways find the key set through it.
struct DiscoveryDocument: Encodable {
    let issuer: String
    let keySetURL: String
    // Hallmark has no sign-in flow, but strict readers require these three.
    let responseTypes = ["id_token"]
    let subjectTypes = ["public"]
    let algorithms = ["ES256"]

    private enum CodingKeys: String, CodingKey {
        case issuer
        case keySetURL = "jwks_uri"
        case responseTypes = "response_types_supported"
        case subjectTypes = "subject_types_supported"
        case algorithms = "id_token_signing_alg_values_supported"
    }

    init(issuer: ServiceURL) {
        self.issuer = issuer.text
        keySetURL = issuer.url(of: Route.jwks)
    }
}
