package hallmark.android.internal.keys

import hallmark.android.internal.base64Url
import hallmark.android.internal.hex
import hallmark.android.internal.jsonOf
import hallmark.android.internal.sha256
import org.json.JSONObject
import java.math.BigInteger
import java.security.KeyPairGenerator
import java.security.PublicKey
import java.security.Signature
import java.security.spec.ECGenParameterSpec
import java.util.Base64

/** A P-256 key that makes ES256 signatures. */
internal class Signer(val point: ByteArray, val sign: suspend (ByteArray) -> ByteArray) {
    val instanceId: String get() = instanceIdOf(point)

    suspend fun jws(type: String, payload: JSONObject, namesKey: Boolean = false): String {
        val header = jsonOf("alg" to "ES256", "typ" to type, "jwk" to if (namesKey) jwkOf(point) else null)
        val signed = listOf(header, payload).joinToString(".") { it.toString().toByteArray().base64Url() }
        return signed + "." + sign(signed.toByteArray()).base64Url()
    }
}

/** A key in memory, for the emulator. */
internal fun softwareSigner(): Signer {
    val pair = KeyPairGenerator.getInstance("EC").apply {
        initialize(ECGenParameterSpec("secp256r1"))
    }.generateKeyPair()
    return Signer(pair.public.point()) { message ->
        val signer = Signature.getInstance("SHA256withECDSA")
        signer.initSign(pair.private)
        signer.update(message)
        checkNotNull(rawSignature(signer.sign()))
    }
}

/** A P-256 key's SubjectPublicKeyInfo ends with its uncompressed point. */
internal fun PublicKey.point(): ByteArray = encoded.takeLast(65).toByteArray()

internal fun parsePoint(text: String): ByteArray = Base64.getUrlDecoder().decode(text).also { require(it.size == 65) }

internal fun jwkOf(point: ByteArray): JSONObject = jsonOf(
    "kty" to "EC",
    "crv" to "P-256",
    "x" to point.copyOfRange(1, 33).base64Url(),
    "y" to point.copyOfRange(33, 65).base64Url(),
)

internal fun instanceIdOf(point: ByteArray): String = point.sha256().sha256().hex().take(32)

/** Converts DER's `SEQUENCE { r, s }` to 64 bytes. Android has no call for that. Returns null for any other form. */
internal fun rawSignature(der: ByteArray): ByteArray? {
    if (der.size < 8 || der[0] != 0x30.toByte() || der[1].toInt() != der.size - 2) return null
    val raw = ByteArray(64)
    var offset = 2
    for (end in listOf(32, 64)) {
        if (der.getOrNull(offset) != 2.toByte()) return null
        val length = der.getOrNull(offset + 1)?.toInt() ?: return null
        val start = offset + 2
        offset = start + length
        if (length < 1 || offset > der.size) return null
        val digits = BigInteger(1, der.copyOfRange(start, offset)).toByteArray().dropWhile { it.toInt() == 0 }
        if (digits.size > 32) return null
        digits.toByteArray().copyInto(raw, end - digits.size)
    }
    return raw.takeIf { offset == der.size }
}
