package hallmark.android.internal.state

import hallmark.android.internal.base64Url
import hallmark.android.internal.jsonOf
import hallmark.android.internal.keys.parsePoint
import hallmark.android.internal.text
import org.json.JSONObject

/** The key that one OAuth server knows an account by. It is saved before the Keystore is asked to make it. */
internal class ServerKey(
    alias: String,
    /** A hash of the server's URL, so that the saved state does not list the user's issuers. */
    val server: String,
    val createdAt: Double,
    /** Null until its first client attestation. Until then no server has seen the key, and it may not exist. */
    var point: ByteArray? = null,
    health: KeyHealth = KeyHealth(),
) : Key(alias, health) {
    constructor(json: JSONObject) : this(
        json.getString("alias"),
        json.getString("server"),
        json.getDouble("created_at"),
        json.text("point")?.let(::parsePoint),
        KeyHealth(json.getJSONObject("health")),
    )

    fun toJson(): JSONObject = jsonOf(
        "alias" to alias,
        "server" to server,
        "created_at" to createdAt,
        "point" to point?.base64Url(),
        "health" to health.toJson(),
    )
}
