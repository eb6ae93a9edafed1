package hallmark.android

import hallmark.testing.claims
import hallmark.testing.newKeyPair
import org.json.JSONObject
import java.math.BigInteger
import java.net.URI
import java.security.KeyFactory
import java.security.interfaces.ECPublicKey
import java.security.spec.ECPoint
import java.security.spec.ECPublicKeySpec
import java.util.Base64
import kotlin.test.assertEquals
import kotlin.test.assertTrue

internal const val ISSUER = "https://issuer.example.com"
internal const val OTHER_ISSUER = "https://other.example.com/tenant"
internal const val ROUTE = "client-attestations"

/** The two headers, checked as an OAuth server would check them. */
internal class Presented(headers: Map<String, String>, server: String, keySet: JSONObject) {
    val attestation = headers.getValue("OAuth-Client-Attestation")
    val claims = claims(attestation)
    val proof = claims(headers.getValue("OAuth-Client-Attestation-PoP"))
    private val jwk = claims.getJSONObject("cnf").getJSONObject("jwk")
    val key: String = jwk.getString("x")
    val index = claims.getJSONObject("status").getJSONObject("status_list").getInt("idx")

    init {
        assertEquals(2, headers.size)
        val keys = keySet.getJSONArray("keys").let { List(it.length(), it::getJSONObject) }
        val serviceKey = keys.single { it.get("kid") == header(attestation).get("kid") }
        verify(attestation, "oauth-client-attestation+jwt", serviceKey)
        verify(headers.getValue("OAuth-Client-Attestation-PoP"), "oauth-client-attestation-pop+jwt", jwk)
        assertEquals(server, proof.get("aud"))
        assertEquals(claims.get("sub"), proof.get("iss"))
    }

    private fun decode(text: String) = Base64.getUrlDecoder().decode(text)

    private fun header(jws: String) = JSONObject(String(decode(jws.substringBefore('.'))))

    private fun verify(jws: String, type: String, jwk: JSONObject) {
        assertEquals(listOf("ES256", type), listOf("alg", "typ").map(header(jws)::get))
        val (x, y) = listOf("x", "y").map { BigInteger(1, decode(jwk.getString(it))) }
        val verifier = java.security.Signature.getInstance("SHA256withECDSAinP1363Format", "SunEC")
        verifier.initVerify(KeyFactory.getInstance("EC").generatePublic(ECPublicKeySpec(ECPoint(x, y), curve)))
        verifier.update(jws.substringBeforeLast('.').toByteArray())
        assertTrue(verifier.verify(decode(jws.substringAfterLast('.'))), type)
    }
}

private val curve = (newKeyPair().public as ECPublicKey).params

internal abstract class WalletTest : SdkTest() {
    private val keySet by lazy { JSONObject(URI("${service.url}/.well-known/jwks.json").toURL().readText()) }

    fun checked(headers: Map<String, String>, server: String = ISSUER) = Presented(headers, server, keySet)

    fun present(
        server: String = ISSUER,
        challenge: String? = null,
        forceNew: Boolean = false,
        of: Hallmark = install.hallmark,
    ) = checked(time.run { of.clientAttestationHeaders(server, challenge, forceNew) }, server)

    /** The keys for OAuth servers that are in the Keystore, once any cleanup has run. */
    fun serverAliases(): Set<String> {
        time.advance(1)
        return phone.keys.filterValues { it.chain.size == 1 }.keys
    }
}
