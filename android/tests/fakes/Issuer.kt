package hallmark.testing

import android.security.keystore.KeyGenParameterSpec
import java.math.BigInteger
import java.security.KeyPair
import java.security.KeyPairGenerator
import java.security.PublicKey
import java.security.Signature
import java.security.cert.Certificate
import java.security.cert.CertificateFactory
import java.security.spec.ECGenParameterSpec
import java.util.Base64
import java.util.HexFormat

fun newKeyPair(): KeyPair =
    KeyPairGenerator.getInstance("EC", "SunEC").apply { initialize(ECGenParameterSpec("secp256r1")) }.generateKeyPair()

/** A test root, which attests keys as Android's documentation describes. It shares no code with the service. */
class Issuer : java.io.Serializable {
    private val rootKey = newKeyPair()
    private val attestationKey = newKeyPair()
    private val root = certificate("Test root", rootKey.public, "Test root", rootKey, authority)
    private val intermediates = listOf("TEE", "StrongBox").associateWith {
        certificate(it, attestationKey.public, "Test root", rootKey, authority)
    }

    val rootPem: String
        get() = "-----BEGIN CERTIFICATE-----\n${Base64.getMimeEncoder().encodeToString(
            root.encoded,
        )}\n-----END CERTIFICATE-----\n"

    fun chain(key: PublicKey, options: KeyGenParameterSpec.Builder, phone: FakePhone): List<Certificate> {
        val level = element(0x0A, byteArrayOf(if (options.inStrongBox) 2 else 1))
        val application = sequence(
            set(sequence(octets(PACKAGE_NAME.toByteArray()), integer(1))),
            set(octets(appSigner)),
        )
        val rootOfTrust = sequence(
            octets(ByteArray(32) { 1 }),
            element(1, byteArrayOf(if (phone.isLocked) -1 else 0)),
            element(0x0A, byteArrayOf(if (phone.isLocked) 0 else 2)),
        )
        val hardware = sequence(
            element(0xA1, set(integer(2))),
            tagged(702, integer(0)),
            tagged(704, rootOfTrust),
            tagged(705, integer(160000)),
            tagged(706, integer(phone.patchLevel)),
            if (options.withModel) tagged(717, octets("Pixel 9".toByteArray())) else ByteArray(0),
        )
        val description = sequence(
            integer(400),
            level,
            integer(400),
            level,
            octets(options.challenge ?: ByteArray(0)),
            octets(ByteArray(0)),
            sequence(tagged(709, octets(application))),
            hardware,
        )
        val issuer = if (options.inStrongBox) "StrongBox" else "TEE"
        val extension = sequence(identifier("2b06010401d679020111"), octets(description))
        return listOf(
            certificate("Android Keystore Key", key, issuer, attestationKey, extension),
            intermediates.getValue(issuer),
            root,
        )
    }
}

private val authority get() = sequence(identifier("551d13"), octets(sequence(element(1, byteArrayOf(-1)))))

private fun certificate(
    subject: String,
    key: PublicKey,
    issuer: String,
    signer: KeyPair,
    extension: ByteArray,
): Certificate {
    fun name(text: String) = sequence(set(sequence(identifier("550403"), element(0x0C, text.toByteArray()))))
    val algorithm = sequence(identifier("2a8648ce3d040302"))
    val validity = sequence(element(0x17, "200101000000Z".toByteArray()), element(0x17, "490101000000Z".toByteArray()))
    val signed = sequence(
        element(0xA0, integer(2)),
        integer(1),
        algorithm,
        name(issuer),
        validity,
        name(subject),
        key.encoded,
        element(0xA3, sequence(extension)),
    )
    val signature = Signature.getInstance("SHA256withECDSA", "SunEC").run {
        initSign(signer.private)
        update(signed)
        sign()
    }
    val der = sequence(signed, algorithm, element(3, byteArrayOf(0) + signature))
    return CertificateFactory.getInstance("X.509").generateCertificate(der.inputStream())
}

private fun withLength(content: ByteArray): ByteArray = when {
    content.size < 128 -> byteArrayOf(content.size.toByte())
    content.size < 256 -> byteArrayOf(0x81.toByte(), content.size.toByte())
    else -> byteArrayOf(0x82.toByte(), (content.size shr 8).toByte(), content.size.toByte())
} + content

private fun element(tag: Int, content: ByteArray) = byteArrayOf(tag.toByte()) + withLength(content)

private fun tagged(number: Int, content: ByteArray) =
    byteArrayOf(0xBF.toByte(), (0x80 or (number shr 7)).toByte(), (number and 0x7F).toByte()) + withLength(content)

private fun sequence(vararg items: ByteArray) = element(0x30, items.reduce(ByteArray::plus))

private fun set(item: ByteArray) = element(0x31, item)

private fun octets(bytes: ByteArray) = element(4, bytes)

private fun integer(value: Int) = element(2, BigInteger.valueOf(value.toLong()).toByteArray())

private fun identifier(hex: String) = element(6, HexFormat.of().parseHex(hex))
