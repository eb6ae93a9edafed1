package hallmark.android.internal

import hallmark.android.HallmarkException

/** What a failure tells the SDK to do. The names are part of the saved format. */
internal enum class Advice {
    /** Back off, and keep the key. */
    NONE,

    /** Try once more at once, with a new challenge. */
    RETRY,

    /** Renew, and try once more. Only a request for a client attestation gets this, so it is never saved. */
    RENEW,

    /** The service cannot use this key. */
    REATTEST,

    /** Nothing that the SDK can do will help soon. */
    STOP,

    /** The Keystore says that the key is gone. */
    DEAD_KEY,

    /** The Keystore failed, and does not say whether the key is at fault. */
    SUSPECT_KEY,
}

internal object Stage {
    const val CONFIGURATION = "configuration"
    const val STORAGE = "storage"
    const val CHALLENGE = "challenge"
    const val ATTEST = "attest"
    const val PLAY_INTEGRITY = "play_integrity"
    const val SIGN = "sign"
    const val REGISTER = "register"
    const val RENEW = "renew"
    const val DEBUG = "debug"
    const val CLIENT_ATTESTATION = "client_attestation"
    const val REQUEST = "request"
}

internal const val UPDATE_REQUIRED = "update_required"

/** Whether the service knows the key, and refused it because of a revocation or its policy. */
internal val HallmarkException.deniesEnrolledKey: Boolean
    get() = serviceCode in setOf("revoked", "device_blocked", "risk_denied", UPDATE_REQUIRED)

internal val HallmarkException.deniesInstance: Boolean get() = deniesEnrolledKey || serviceCode == "leaked_key"

internal fun disabled(): HallmarkException =
    HallmarkException(HallmarkException.DISABLED, Stage.CONFIGURATION, "The SDK is turned off remotely.")

/** Returns null if [work] fails in a way that the SDK expects. Unlike `runCatching`, it lets a cancellation pass. */
internal inline fun <Value> orNull(work: () -> Value): Value? = try {
    work()
} catch (_: HallmarkException) {
    null
}
