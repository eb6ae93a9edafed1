package hallmark.android

import hallmark.android.internal.Advice
import hallmark.android.internal.toDuration
import java.io.IOException
import java.time.Duration

/** Explains why the SDK has no evidence. It holds no token, account or secret. */
public class HallmarkException internal constructor(
    /** One of the constants in this class. Later releases may add more. */
    public val kind: String,
    /** The step that failed, such as `attest` or `renew`. */
    public val stage: String,
    internal val detail: String,
    /** The service's code, if it refused. */
    public val serviceCode: String? = null,
    /** `KeyStoreException.getNumericErrorCode()`, if the Keystore failed on Android 13 or later. */
    public val keystoreCode: Int? = null,
    internal val advice: Advice = Advice.NONE,
    internal val retrySeconds: Double? = null,
) : IOException() {
    /** How long to wait before trying again can help, if that is known. */
    public val retryAfter: Duration? get() = retrySeconds?.toDuration()

    /** Whether trying again, after any [retryAfter], may succeed with no change to the app, the phone or the service. */
    public val isRetryable: Boolean get() = advice != Advice.STOP && kind != DISABLED && kind != ROLLOUT

    override val message: String
        get() {
            val wait = retrySeconds?.let { " in ${kotlin.math.ceil(it).toLong()} s" }.orEmpty()
            return "$stage: $code. $detail ${if (isRetryable) "Retrying$wait may help." else "Retrying will not help."}"
        }

    /** The service counts unsupported phones by this word, so it comes before the Keystore's code. */
    internal val code: String
        get() = serviceCode ?: keystoreCode?.takeIf { kind != UNSUPPORTED }?.let { "keystore_$it" } ?: kind

    /** Keeps an error from being reported again by each stage that it passes through. */
    internal var isRecorded: Boolean = false

    internal fun retryingAfter(seconds: Double): HallmarkException =
        HallmarkException(kind, stage, detail, serviceCode, keystoreCode, advice, seconds)

    public companion object {
        /** This phone cannot attest a key, or a debug token cannot do what was asked. */
        public const val UNSUPPORTED: String = "unsupported"

        /** The remote configuration has turned the SDK off. */
        public const val DISABLED: String = "disabled"

        /** The rollout has not reached this phone. */
        public const val ROLLOUT: String = "rollout"

        /** A new key is needed, and today's are used up. */
        public const val KEY_BUDGET_SPENT: String = "key_budget_spent"

        /** The app's files cannot be used: the phone is full, or has not been unlocked yet. */
        public const val STORAGE: String = "storage"

        /** A call did not answer in time. */
        public const val TIMED_OUT: String = "timed_out"

        /** The Android Keystore failed. */
        public const val KEYSTORE: String = "keystore"

        /** The app's [PlayIntegrity] failed. Only events have this kind. */
        public const val PLAY_INTEGRITY: String = "play_integrity"

        /** The phone has no connection. */
        public const val OFFLINE: String = "offline"

        /** The service was not reached, or its reply made no sense. */
        public const val NETWORK: String = "network"

        /** The service refused. See [serviceCode]. */
        public const val REFUSED: String = "refused"

        /** The account was forgotten while the call was waiting. */
        public const val FORGOTTEN: String = "forgotten"

        /** The app passed an argument that cannot work. */
        public const val MISUSE: String = "misuse"

        private const val serialVersionUID: Long = 1
    }
}
