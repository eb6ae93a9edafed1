package hallmark.android.internal.wallets

import hallmark.android.internal.state.Account
import hallmark.android.internal.state.Period
import hallmark.android.internal.state.ServerKey

private const val KEY_LIMIT = 100

/** No fetch takes this long, so an older key with no attestation was left by a killed process. */
private const val FETCH_SECONDS = 900.0

/** The key that [server] knows, unless that is the one being replaced. */
internal fun Account.serverKey(server: String, replacing: String?): ServerKey? =
    serverKeys.find { it.server == server && it.point != null && it.alias != replacing }

/**
 * Makes [key] its server's only key, and the most recently attested. Keys are dropped only here, so a failed fetch
 * costs none. It does nothing if another process has dropped [key], or has given the server another.
 */
internal fun Account.recordAttestation(key: ServerKey, point: ByteArray, replacing: String?, now: Double) {
    val saved = serverKeys.find { it.alias == key.alias } ?: return
    if ((serverKey(key.server, replacing) ?: saved) !== saved) return
    saved.point = point
    val attested = serverKeys.filter { it.point != null && it.server != key.server } + saved
    val inProgress = serverKeys.filter { it.point == null && !Period(it.createdAt, FETCH_SECONDS).isOver(now) }
    serverKeys = attested.takeLast(KEY_LIMIT) + inProgress
}

internal fun Account.dropIfNeverAttested(alias: String) {
    serverKeys = serverKeys.filter { it.alias != alias || it.point != null }
}
