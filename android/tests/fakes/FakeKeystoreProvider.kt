package hallmark.testing

import android.security.keystore.KeyGenParameterSpec
import android.security.keystore.KeyProperties
import java.io.InputStream
import java.io.OutputStream
import java.security.InvalidKeyException
import java.security.Key
import java.security.KeyPair
import java.security.KeyPairGeneratorSpi
import java.security.KeyStoreSpi
import java.security.PrivateKey
import java.security.Provider
import java.security.PublicKey
import java.security.SecureRandom
import java.security.Signature
import java.security.SignatureSpi
import java.security.cert.Certificate
import java.security.spec.AlgorithmParameterSpec
import java.security.spec.ECGenParameterSpec
import java.util.Collections

/** The provider `AndroidKeyStore`, over [FakePhone.current]. */
class FakeKeystoreProvider : Provider("AndroidKeyStore", "1", "A fake for tests") {
    init {
        put("KeyStore.AndroidKeyStore", FakeKeyStore::class.java.name)
        put("KeyPairGenerator.EC", FakeGenerator::class.java.name)
        put("Signature.SHA256withECDSA", FakeSignature::class.java.name)
        put("Signature.SHA256withECDSA SupportedKeyClasses", KeyHandle::class.java.name)
    }
}

/** As on a phone, it holds no key material, so only this provider can sign with it. */
class KeyHandle(val alias: String) : PrivateKey {
    override fun getAlgorithm() = "EC"

    override fun getFormat() = null

    override fun getEncoded() = null
}

class FakeGenerator : KeyPairGeneratorSpi() {
    private lateinit var options: KeyGenParameterSpec.Builder

    override fun initialize(size: Int, random: SecureRandom?) = throw UnsupportedOperationException()

    override fun initialize(spec: AlgorithmParameterSpec, random: SecureRandom?) {
        options = (spec as KeyGenParameterSpec).options
    }

    override fun generateKeyPair(): KeyPair {
        val phone = FakePhone.current
        check(
            options.purposes == KeyProperties.PURPOSE_SIGN && options.digestNames == listOf(
                KeyProperties.DIGEST_SHA256,
            ),
        )
        check((options.curve as ECGenParameterSpec).name == "secp256r1")
        phone.requests += options
        // Android deletes the old key first, even if it then fails.
        phone.keys.remove(options.alias)
        phone.beforeGenerating(options)
        val pair = newKeyPair()
        val chain = phone.issuer.chain(pair.public, options, phone)
        phone.keys[options.alias] =
            StoredKey(pair, if (phone.attests && options.challenge != null) chain else chain.take(1))
        phone.keysMade += 1
        return KeyPair(pair.public, KeyHandle(options.alias))
    }
}

class FakeSignature : SignatureSpi() {
    private val real = Signature.getInstance("SHA256withECDSA", "SunEC")

    override fun engineInitSign(key: PrivateKey) =
        real.initSign(FakePhone.current.keys[(key as KeyHandle).alias]?.pair?.private ?: throw InvalidKeyException())

    override fun engineUpdate(byte: Byte) = real.update(byte)

    override fun engineUpdate(bytes: ByteArray, offset: Int, length: Int) = real.update(bytes, offset, length)

    override fun engineSign(): ByteArray {
        FakePhone.current.beforeSigning()
        return real.sign()
    }

    override fun engineInitVerify(key: PublicKey) = throw InvalidKeyException()

    override fun engineVerify(signature: ByteArray) = unsupported()

    @Deprecated("As in Java")
    override fun engineSetParameter(name: String, value: Any) = unsupported()

    @Deprecated("As in Java")
    override fun engineGetParameter(name: String) = unsupported()
}

class FakeKeyStore : KeyStoreSpi() {
    private val keys get() = FakePhone.current.keys

    private fun read(alias: String) = FakePhone.current.beforeReading(alias).let { keys[alias] }

    override fun engineLoad(stream: InputStream?, password: CharArray?) = Unit

    override fun engineGetKey(alias: String, password: CharArray?) = read(alias)?.let { KeyHandle(alias) }

    /** Android returns null here for any fault. */
    override fun engineGetCertificateChain(alias: String) =
        runCatching { read(alias) }.getOrNull()?.chain?.toTypedArray()

    override fun engineAliases() = Collections.enumeration(keys.keys.toList())

    override fun engineDeleteEntry(alias: String) {
        keys.remove(alias)
    }

    override fun engineGetCertificate(alias: String) = unsupported()

    override fun engineGetCreationDate(alias: String) = unsupported()

    override fun engineSetKeyEntry(alias: String, key: Key, password: CharArray?, chain: Array<Certificate>?) =
        unsupported()

    override fun engineSetKeyEntry(alias: String, key: ByteArray, chain: Array<Certificate>?) = unsupported()

    override fun engineSetCertificateEntry(alias: String, certificate: Certificate) = unsupported()

    override fun engineContainsAlias(alias: String) = unsupported()

    override fun engineSize() = unsupported()

    override fun engineIsKeyEntry(alias: String) = unsupported()

    override fun engineIsCertificateEntry(alias: String) = unsupported()

    override fun engineGetCertificateAlias(certificate: Certificate) = unsupported()

    override fun engineStore(stream: OutputStream?, password: CharArray?) = unsupported()
}

private fun unsupported(): Nothing = throw UnsupportedOperationException()
