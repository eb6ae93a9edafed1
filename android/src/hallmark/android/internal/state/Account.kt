package hallmark.android.internal.state

import hallmark.android.internal.base64Url
import hallmark.android.internal.jsonOf
import hallmark.android.internal.keys.parsePoint
import hallmark.android.internal.objects
import hallmark.android.internal.text
import org.json.JSONObject
import kotlin.math.min

/** What is saved for one account. The old key stays until the pending one is enrolled. */
internal class Account(
    var enrolled: EnrolledKey? = null,
    var pending: PendingKey? = null,
    var token: SavedToken? = null,
    var backoff: Backoff? = null,
    /** The least recently attested comes first. */
    var serverKeys: List<ServerKey> = emptyList(),
) {
    constructor(json: JSONObject) : this(
        json.optJSONObject("enrolled")?.let(::EnrolledKey),
        json.optJSONObject("pending")?.let(::PendingKey),
        json.optJSONObject("token")?.let(::SavedToken),
        json.optJSONObject("backoff")?.let(::Backoff),
        if (json.has("server_keys")) json.objects("server_keys").map(::ServerKey) else emptyList(),
    )

    val keys: List<Key> get() = listOfNotNull(enrolled, pending) + serverKeys

    fun toJson(): JSONObject = jsonOf(
        "enrolled" to enrolled?.toJson(),
        "pending" to pending?.toJson(),
        "token" to token?.toJson(),
        "backoff" to backoff?.toJson(),
        "server_keys" to serverKeys.map { it.toJson() }.ifEmpty { null },
    )
}

internal sealed class Key(val alias: String, var health: KeyHealth)

/** It is saved before the Keystore is asked, so the key may not exist. */
internal class PendingKey(
    alias: String,
    /** The text that the key is attested over. */
    val attestationData: String,
    /** What its chain will certify. */
    val facts: SentFacts,
    health: KeyHealth = KeyHealth(),
) : Key(alias, health) {
    constructor(json: JSONObject) : this(
        json.getString("alias"),
        json.getString("attestation_data"),
        SentFacts(json.getJSONObject("facts")),
        KeyHealth(json.getJSONObject("health")),
    )

    fun toJson(): JSONObject = jsonOf(
        "alias" to alias,
        "attestation_data" to attestationData,
        "facts" to facts.toJson(),
        "health" to health.toJson(),
    )
}

internal class EnrolledKey(alias: String, val point: ByteArray, var facts: SentFacts, health: KeyHealth = KeyHealth()) :
    Key(alias, health) {
    constructor(json: JSONObject) : this(
        json.getString("alias"),
        parsePoint(json.getString("point")),
        SentFacts(json.getJSONObject("facts")),
        KeyHealth(json.getJSONObject("health")),
    )

    fun toJson(): JSONObject =
        jsonOf("alias" to alias, "point" to point.base64Url(), "facts" to facts.toJson(), "health" to health.toJson())
}

/** The latest chain that the service answered, and the version of the app and the OS that it certified. */
internal class SentFacts(val version: String, val time: Double, val wereAccepted: Boolean) {
    constructor(json: JSONObject) : this(json.getString("version"), json.getDouble("time"), json.getBoolean("accepted"))

    fun toJson(): JSONObject = jsonOf("version" to version, "time" to time, "accepted" to wereAccepted)

    /** Whether a new chain could change a refusal. A phone that really is too old makes one an hour at most. */
    fun mayBeOutdated(currentVersion: String, now: Double): Boolean = areOlderThan(3600.0, currentVersion, now)

    fun areDue(interval: Double, currentVersion: String, now: Double): Boolean =
        if (wereAccepted) areOlderThan(interval, currentVersion, now) else mayBeOutdated(currentVersion, now)

    private fun areOlderThan(seconds: Double, currentVersion: String, now: Double): Boolean =
        version != currentVersion || Period(time, seconds).isOver(now)
}

/** Its lifetime counts from before its request left, because the app may be frozen while the reply waits. */
internal class SavedToken(val value: String, val lifetime: Period, private val serverTime: Double) {
    constructor(json: JSONObject) : this(
        requireNotNull(json.text("value")?.takeIf(::isWellFormed)),
        Period(json.getJSONObject("lifetime")),
        json.getDouble("server_time"),
    )

    fun toJson(): JSONObject = jsonOf("value" to value, "lifetime" to lifetime.toJson(), "server_time" to serverTime)

    /** Leaves a margin, so that the token does not expire while its request is in flight. */
    fun isUsable(now: Double): Boolean = lifetime.remaining(now) > min(30.0, lifetime.seconds / 10)

    /** Estimates the service's time in Unix seconds, even if the phone's clock is wrong. */
    fun serviceTime(now: Double): Long = (serverTime + now - lifetime.start).toLong()

    companion object {
        /** A token goes in a header, so it must be printable ASCII. */
        fun isWellFormed(value: String): Boolean = value.isNotEmpty() && value.all { it in '!'..'~' }
    }
}
