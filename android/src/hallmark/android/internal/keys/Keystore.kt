package hallmark.android.internal.keys

import java.security.PublicKey
import java.security.cert.Certificate

/** The Android Keystore. Every call may block for a long time, and throws only [KeystoreFailure]. */
internal interface Keystore {
    val canAttestModel: Boolean

    fun hasStrongBox(): Boolean

    /**
     * Makes a key, and attests it if there is a [challenge]. Android first deletes any key that has this alias, even if
     * it then fails.
     */
    fun generate(alias: String, challenge: ByteArray?, inStrongBox: Boolean, withModel: Boolean): PublicKey

    /** Null if there is no such key. */
    fun chain(alias: String): List<Certificate>?

    /** Returns the signature in DER. */
    fun sign(alias: String, message: ByteArray): ByteArray

    fun aliases(): List<String>

    fun delete(alias: String)
}

/** Android 13 added the last three facts. */
internal class KeystoreFailure(
    val name: String,
    val isKeyGone: Boolean,
    val code: Int? = null,
    val isTransient: Boolean = false,
    /** Whether Android advises a retry only after a reboot, or never. */
    val needsLongWait: Boolean = false,
) : Exception()
