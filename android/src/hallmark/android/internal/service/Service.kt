package hallmark.android.internal.service

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.Stage
import hallmark.android.internal.asShortName
import hallmark.android.internal.diagnostics.within
import hallmark.android.internal.jsonOf
import hallmark.android.internal.number
import hallmark.android.internal.parseJson
import hallmark.android.internal.state.Period
import hallmark.android.internal.state.SavedToken
import hallmark.android.internal.text
import org.json.JSONObject
import java.net.NoRouteToHostException
import java.net.URLEncoder
import java.net.UnknownHostException

private const val JSON = "application/json"
private const val JWT = "application/jwt"

internal class Challenge(val value: String, val lifetime: Period)

/** The service's routes. */
internal class Service(private val client: Client) {
    suspend fun challenge(): Challenge = client.events.run(Stage.CHALLENGE) {
        val start = client.now
        val reply = call(Stage.CHALLENGE, "/v1/challenge", "")
        val value = reply.text("challenge") ?: throw unusable(Stage.CHALLENGE)
        // The margin leaves a request time to arrive.
        Challenge(value, Period(start, (reply.number("expires_in") ?: 0.0).coerceIn(0.0, 300.0) * 0.8))
    }

    /** [stage] is `register` or `renew`. */
    suspend fun grant(stage: String, jws: String): SavedToken = token(stage, "/v1/android/$stage", jws, JWT)

    suspend fun debugGrant(secret: String, key: JSONObject): SavedToken =
        token(Stage.DEBUG, "/v1/debug", jsonOf("secret" to secret, "auth_key" to key).toString(), JSON)

    suspend fun clientAttestation(jws: String): JSONObject =
        call(Stage.CLIENT_ATTESTATION, "/v1/client-attestations", jws, JWT)

    suspend fun configuration(): JSONObject {
        val app = client.app
        val query = listOf(
            "bundle_id" to app.packageName,
            "os_version" to app.osVersion,
            "app_version" to app.appVersion,
        )
            .joinToString("&") { (name, value) -> name + "=" + URLEncoder.encode(value, "UTF-8").replace("+", "%20") }
        return call(Stage.CONFIGURATION, "/v1/config?platform=android&$query", null)
    }

    suspend fun report(events: List<JSONObject>) {
        val app = client.app
        val report = jsonOf(
            "platform" to "android",
            "bundle_id" to app.packageName,
            "device" to app.device(),
            "events" to events,
        )
        send(Stage.REQUEST, "/v1/reports", report.toString(), JSON)
    }

    private suspend fun token(stage: String, path: String, body: String, contentType: String): SavedToken {
        val start = client.now
        val grant = call(stage, path, body, contentType)
        val value = grant.text("token")?.takeIf { SavedToken.isWellFormed(it) } ?: throw unusable(stage)
        val seconds = grant.number("expires_in")?.takeIf { it > 0 } ?: throw unusable(stage)
        return SavedToken(
            value,
            Period(start, seconds.coerceAtMost(1e7)),
            grant.number("server_time") ?: throw unusable(stage),
        )
    }

    private suspend fun call(stage: String, path: String, body: String?, contentType: String = JSON): JSONObject =
        parseJson(send(stage, path, body, contentType).body) ?: throw unusable(stage)

    private suspend fun send(stage: String, path: String, body: String?, contentType: String): Reply {
        val reply = within(45.0, stage) {
            client.blocking {
                try {
                    client.platform.transport.send(client.url + path, contentType, body)
                } catch (error: Exception) {
                    throw unreachable(error, stage)
                }
            }
        }
        if (reply.status !in 200..299) throw refusal(reply, stage)
        return reply
    }

    /** Prefers the headers to the body, because some proxies pass on only the headers. */
    private fun refusal(reply: Reply, stage: String): HallmarkException {
        // Only seconds are read, since a date would have to be compared with the phone's clock.
        val wait = reply.header("Retry-After")?.trim()?.toLongOrNull()?.takeIf {
            it >= 0
        }?.coerceAtMost(3600)?.toDouble()
        val body = parseJson(reply.body)
        val action =
            reply.header("Hallmark-Action") ?: body?.text("action") ?: return unusable(stage, reply.status, wait)
        val isVerdict = reply.status == 403
        val advice = when (action.trim()) {
            "stop" -> Advice.STOP

            "retry" -> if (isVerdict || stage == Stage.CLIENT_ATTESTATION) Advice.RETRY else Advice.NONE

            "renew" -> if (stage == Stage.CLIENT_ATTESTATION) Advice.RENEW else Advice.NONE

            "reattest" -> if (isVerdict &&
                (stage == Stage.REGISTER || stage == Stage.RENEW)
            ) {
                Advice.REATTEST
            } else {
                Advice.NONE
            }

            else -> Advice.NONE
        }
        val code = (reply.header("Hallmark-Error") ?: body?.text("code")).orEmpty().asShortName().ifEmpty { "unknown" }
        val detail =
            body?.text("detail")?.take(500)?.filter { !it.isISOControl() } ?: "The service answered ${reply.status}."
        return HallmarkException(HallmarkException.REFUSED, stage, detail, code, advice = advice, retrySeconds = wait)
    }

    private fun unreachable(error: Exception, stage: String): HallmarkException {
        val isOffline = error is UnknownHostException || error is NoRouteToHostException
        val kind = if (isOffline) HallmarkException.OFFLINE else HallmarkException.NETWORK
        return HallmarkException(kind, stage, "The service could not be reached: ${"$error".take(200)}.")
    }
}

/** For a reply such as a proxy's 502, or a captive portal's page. */
internal fun unusable(stage: String, status: Int = 200, wait: Double? = null) = HallmarkException(
    HallmarkException.NETWORK,
    stage,
    "The reply, with status $status, was not the service's.",
    retrySeconds = wait,
)
