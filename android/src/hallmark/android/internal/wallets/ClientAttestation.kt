package hallmark.android.internal.wallets

import hallmark.android.internal.Stage
import hallmark.android.internal.grants.Credential
import hallmark.android.internal.number
import hallmark.android.internal.parseJson
import hallmark.android.internal.service.unusable
import hallmark.android.internal.state.Period
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.text
import org.json.JSONObject
import java.util.Base64

/** The service's JWT for the key with this [alias] and [point]. [credential] asked for it, at [start]. */
internal class ClientAttestation(
    reply: JSONObject,
    start: Double,
    val alias: String,
    val point: ByteArray,
    val credential: Credential,
) {
    val value: String = present(reply.text("client_attestation")?.takeIf { SavedToken.isWellFormed(it) })

    val clientId: String = present(
        runCatching { parseJson(String(Base64.getUrlDecoder().decode(value.split('.')[1])))?.text("sub") }.getOrNull(),
    )

    /** Ends a minute before the JWT expires, so that it does not expire on the way to the server. */
    val lifetime = Period(start, present(reply.number("expires_in")?.takeIf { it > 0 }) - 60)

    private fun <Value> present(value: Value?): Value = value ?: throw unusable(Stage.CLIENT_ATTESTATION)
}
