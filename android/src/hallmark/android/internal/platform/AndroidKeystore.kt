package hallmark.android.internal.platform

import android.os.Build
import android.security.KeyStoreException
import android.security.keystore.KeyGenParameterSpec
import android.security.keystore.KeyPermanentlyInvalidatedException
import android.security.keystore.KeyProperties
import hallmark.android.internal.asLabel
import hallmark.android.internal.keys.Keystore
import hallmark.android.internal.keys.KeystoreFailure
import java.security.KeyPairGenerator
import java.security.KeyStore
import java.security.PrivateKey
import java.security.Signature
import java.security.UnrecoverableKeyException
import java.security.cert.Certificate
import java.security.spec.ECGenParameterSpec

private const val PROVIDER = "AndroidKeyStore"

// These are KeyStoreException's. Android 13 lacks the last one's field, so reading it there would crash.
private const val ERROR_KEY_DOES_NOT_EXIST = 6
private const val ERROR_KEY_CORRUPTED = 7
private const val RETRY_NEVER = 1
private const val RETRY_AFTER_NEXT_REBOOT = 4

internal class AndroidKeystore(private val advertisesStrongBox: () -> Boolean) : Keystore {
    override fun hasStrongBox(): Boolean = call { Build.VERSION.SDK_INT >= 28 && advertisesStrongBox() }

    override val canAttestModel: Boolean get() = Build.VERSION.SDK_INT >= 31

    /** The key needs neither an unlocked screen nor a user, since with either Android may delete it or refuse it. */
    override fun generate(alias: String, challenge: ByteArray?, inStrongBox: Boolean, withModel: Boolean) = call {
        val spec = KeyGenParameterSpec.Builder(alias, KeyProperties.PURPOSE_SIGN)
            .setAlgorithmParameterSpec(ECGenParameterSpec("secp256r1"))
            .setDigests(KeyProperties.DIGEST_SHA256)
        if (challenge != null) spec.setAttestationChallenge(challenge)
        if (inStrongBox) spec.setIsStrongBoxBacked(true)
        if (withModel) spec.setDevicePropertiesAttestationIncluded(true)
        KeyPairGenerator.getInstance("EC", PROVIDER).apply { initialize(spec.build()) }.generateKeyPair().public
    }

    /** `getCertificateChain` returns null for any fault, so only `getKey` can show that there is no key. */
    override fun chain(alias: String): List<Certificate>? = call {
        if (open().getKey(alias, null) == null) null else checkNotNull(open().getCertificateChain(alias)).toList()
    }

    override fun sign(alias: String, message: ByteArray): ByteArray = call {
        val key = open().getKey(alias, null) as? PrivateKey ?: throw UnrecoverableKeyException()
        val signer = Signature.getInstance("SHA256withECDSA")
        signer.initSign(key)
        signer.update(message)
        signer.sign()
    }

    override fun aliases(): List<String> = call { open().aliases().toList() }

    override fun delete(alias: String): Unit = call { open().deleteEntry(alias) }

    private fun open(): KeyStore = KeyStore.getInstance(PROVIDER).apply { load(null) }

    /** Phones throw many sorts of exception, checked and unchecked. */
    private inline fun <Value> call(work: () -> Value): Value = try {
        work()
    } catch (error: Exception) {
        throw describe(error)
    }

    private fun describe(error: Exception): KeystoreFailure {
        val causes = generateSequence<Throwable>(error) { it.cause }.take(10).toList()
        // Before Android 13, only this text has the code.
        val message = causes.last().message.orEmpty().replace(Regex("hallmark-\\S+"), "the key").asLabel()
        val name = "${error.javaClass.simpleName} ($message)"
        // Android reports a passing fault as an unrecoverable key too, with that fault as its cause.
        val saysKeyIsGone = error.cause == null || message.contains(Regex("(?i)key not found|key blob"))
        val isGone =
            error is KeyPermanentlyInvalidatedException || (error is UnrecoverableKeyException && saysKeyIsGone)
        if (Build.VERSION.SDK_INT < 33) return KeystoreFailure(name, isGone)
        val cause =
            causes.find { it is KeyStoreException } as KeyStoreException? ?: return KeystoreFailure(name, isGone)
        val code = cause.numericErrorCode
        return KeystoreFailure(
            name,
            isKeyGone = isGone || code == ERROR_KEY_DOES_NOT_EXIST || code == ERROR_KEY_CORRUPTED,
            code = code,
            isTransient = cause.isTransientFailure,
            needsLongWait = cause.retryPolicy == RETRY_NEVER || cause.retryPolicy == RETRY_AFTER_NEXT_REBOOT,
        )
    }
}
