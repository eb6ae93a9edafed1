package hallmark.android

import android.os.Build
import android.security.KeyStoreException.Companion.ERROR_ATTESTATION_KEYS_UNAVAILABLE
import android.security.KeyStoreException.Companion.ERROR_ID_ATTESTATION_FAILURE
import android.security.KeyStoreException.Companion.ERROR_KEYMINT_FAILURE
import android.security.KeyStoreException.Companion.ERROR_KEY_CORRUPTED
import android.security.KeyStoreException.Companion.ERROR_KEY_OPERATION_EXPIRED
import android.security.KeyStoreException.Companion.RETRY_AFTER_NEXT_REBOOT
import android.security.KeyStoreException.Companion.RETRY_WHEN_CONNECTIVITY_AVAILABLE
import android.security.KeyStoreException.Companion.RETRY_WITH_EXPONENTIAL_BACKOFF
import android.security.keystore.KeyPermanentlyInvalidatedException
import hallmark.testing.subject
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import java.security.ProviderException
import java.security.UnrecoverableKeyException
import kotlin.math.max
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNotEquals
import kotlin.test.assertTrue

internal class KeystoreFailureTest : SdkTest() {
    private fun certified(fact: String) = service.instance(install.token()).getJSONObject("android").opt(fact)

    @Test
    fun aRestoreThatBringsFilesButNoKeyEnrolsAgainInTheSameCall() {
        val old = subject(install.token())
        install.kill()
        phone.keys.clear()
        time.run { install.hallmark.diagnosticReport() }
        assertEquals(1, phone.keysMade, "Reading makes no key.")
        assertEquals("valid", verdict(Level.PROOF))
        assertNotEquals(old, subject(install.token()))
    }

    @Test
    fun eachSignOfADeadKeyReplacesIt() {
        val signs =
            listOf(
                UnrecoverableKeyException(),
                KeyPermanentlyInvalidatedException(),
                keystoreError(ERROR_KEY_CORRUPTED),
            )
        for (sign in signs) {
            val old = subject(install.token())
            val alias = phone.requests.last().alias
            phone.beforeReading = { if (it == alias) throw sign }
            assertEquals("valid", verdict(Level.ASSERTION))
            assertNotEquals(old, subject(install.token()))
            time.advance(1)
            assertEquals(1, phone.keys.size, "The old key is deleted.")
        }
    }

    @Test
    fun aBusyKeystoreThatCallsAKeyUnrecoverableCostsNoKey() {
        val token = install.token()
        val busy = keystoreError(ERROR_KEYMINT_FAILURE, RETRY_WITH_EXPONENTIAL_BACKOFF).cause
        phone.beforeReading = { throw UnrecoverableKeyException().initCause(busy) }
        repeat(10) {
            assertEquals(mapOf("Hallmark-Unavailable" to "failed"), headers(Level.PROOF))
            time.advance(200)
        }
        phone.beforeReading = {}
        assertEquals(token, headers(Level.PROOF)["Hallmark-Token"])
        assertEquals(1, phone.requests.size)
    }

    @Test
    fun onlyTheCauseTellsAPassingFaultFromAMissingKeyOnOlderPhones() {
        Build.VERSION.SDK_INT = 30
        val first = subject(install.token())
        val alias = phone.keys.keys.single()
        for (cause in listOf("System error", "Key not found")) {
            phone.beforeReading = { if (it == alias) throw UnrecoverableKeyException().initCause(Exception(cause)) }
            repeat(4) { headers(Level.PROOF) }
            assertEquals(cause == "System error", subject(install.token()) == first)
        }
    }

    @Test
    fun aChainThatCannotBeReadForAMomentIsNotTakenForAMissingKey() {
        phone.beforeReading = { throw UnrecoverableKeyException().initCause(Exception("System error")) }
        repeat(2) { waitOut(failure("keystore")) }
        phone.beforeReading = {}
        install.token()
        assertEquals(1, phone.keysMade)
    }

    @Test
    fun strongBoxIsUsedOnlyIfTheAppAsks() {
        assertEquals("tee", certified("security_level"))
        install.kill()
        install.savedState = null
        install.options.prefersStrongBox = true
        assertEquals("strongbox", certified("security_level"))
    }

    @Test
    fun aStrongBoxThatIsAdvertisedButFailsFallsBackToTheTee() {
        install.options.prefersStrongBox = true
        phone.beforeGenerating = { if (it.inStrongBox) throw ProviderException("Not the StrongBox exception.") }
        assertEquals("tee", certified("security_level"))
        assertEquals("Pixel 9", certified("model"))
    }

    @Test
    fun aPhoneThatCannotAttestItsModelEnrolsWithout() {
        phone.beforeGenerating = { if (it.withModel) throw keystoreError(ERROR_ID_ATTESTATION_FAILURE) }
        assertEquals(null, certified("model"))
    }

    @Test
    fun noAndroidVersionIsAskedForWhatItLacks() {
        install.options.prefersStrongBox = true
        for (level in listOf(26, 28, 31, 33)) {
            Build.VERSION.SDK_INT = level
            install.kill()
            install.savedState = null
            phone.beforeGenerating = { throw keystoreError(ERROR_KEYMINT_FAILURE) }
            val error = failure("unsupported")
            assertEquals(ERROR_KEYMINT_FAILURE.takeIf { level >= 33 }, error.keystoreCode)
            assertTrue("Error -10" in error.message)
            phone.beforeGenerating = {}
            waitOut(error)
            assertEquals(if (level >= 28) "strongbox" else "tee", certified("security_level"))
            assertEquals("Pixel 9".takeIf { level >= 31 }, certified("model"))
        }
    }

    @Test
    fun runningOutOfAttestationKeysWaitsAndUsesNoBudget() {
        install.token()
        phone.keys.clear()
        time.advance(HOUR)
        phone.beforeGenerating =
            { throw keystoreError(ERROR_ATTESTATION_KEYS_UNAVAILABLE, RETRY_WHEN_CONNECTIVITY_AVAILABLE) }
        repeat(10) {
            val error = failure("keystore")
            assertTrue(error.isRetryable && error.keystoreCode == 16 && error.retryAfter!!.seconds in 5..900)
            waitOut(error)
        }
        phone.beforeGenerating = {}
        install.token()
        assertTrue("key budget: 1 of 3 used" in time.run { install.hallmark.diagnosticReport() })
    }

    @Test
    fun aWorkingKeyRenewsOnItsOldFactsWhileNoNewKeyCanBeMade() {
        val first = subject(install.token())
        phone.beforeGenerating = { throw keystoreError(ERROR_ATTESTATION_KEYS_UNAVAILABLE, RETRY_AFTER_NEXT_REBOOT) }
        time.advance(8 * DAY)
        assertEquals(first, subject(install.token()))
        assertEquals(2, phone.requests.size)
    }

    @Test
    fun aPhoneWhoseAttestationAlwaysFailsBacksOffAndSaysUnsupported() {
        phone.beforeGenerating = { throw keystoreError(ERROR_KEYMINT_FAILURE) }
        repeat(DAY / 60) {
            assertEquals(mapOf("Hallmark-Unavailable" to "unsupported"), headers())
            time.advance(60)
        }
        assertTrue(count("challenge") < 60 && count("register") == 0)
        val message = failure("unsupported").message
        assertTrue("code 10" in message && "secret" !in message, message)
    }

    @Test
    fun aKeyThatWasNotAttestedIsNeverSent() {
        phone.attests = false
        waitOut(failure("unsupported"))
        failure("unsupported")
        assertEquals(0, count("register"))
    }

    @Test
    fun parallelCallsNeverFillTheKeystore() {
        install.token()
        var inFlight = 0
        var most = 0
        install.beforeCall = {
            most = max(most, ++inFlight)
            delay(50)
            inFlight -= 1
        }
        val all = time.run { List(40) { async { install.hallmark.headers("GET", API, Level.PROOF) } }.awaitAll() }
        assertEquals(3, most)
        assertTrue(all.all { verdict(Level.PROOF, it) == "valid" })
    }

    @Test
    fun anEvictedSignatureIsRetriedWithTheSameKey() {
        install.token()
        var calls = 0
        phone.beforeSigning = { if (calls++ == 0) throw keystoreError(ERROR_KEY_OPERATION_EXPIRED) }
        assertEquals("valid", verdict(Level.PROOF))
        assertEquals(1, phone.keysMade)
    }

    @Test
    fun aKeyThatTakesTooLongToMakeFreesEveryCallerAndIsUsedOnceItExists() {
        install.hang(40) { "challenge" in install.calls }
        assertEquals(mapOf("Hallmark-Unavailable" to "failed"), headers())
        assertEquals(5.0, time.seconds)
        failure("timed_out")
        time.advance(15)
        assertEquals("valid", verdict(Level.TOKEN))
        assertEquals(1, phone.keysMade)
    }

    @Test
    fun aHungSignatureCostsNoKey() {
        val first = subject(install.token())
        repeat(5) {
            install.hang(100)
            failure("timed_out") { time.run { install.hallmark.sign("mine".toByteArray()) } }
            time.advance(200)
        }
        assertEquals("valid", verdict(Level.ASSERTION))
        assertEquals(first, subject(install.token()))
    }

    @Test
    fun aKeyThatKeepsFailingAcrossLaunchesIsReplacedAtTheThirdSpacedFailure() {
        val first = subject(install.token())
        val alias = phone.keys.keys.single()
        phone.beforeReading = { if (it == alias) throw ProviderException() }
        for (wait in listOf(10, 10, 150, 150)) {
            assertFalse("Hallmark-Proof" in headers(Level.PROOF))
            install.kill()
            time.advance(wait)
        }
        assertEquals("valid", verdict(Level.PROOF))
        assertNotEquals(first, subject(install.token()))
    }

    @Test
    fun neitherScatteredFailuresNorAJumpOfTheClockReplaceAKey() {
        install.token()
        repeat(5) {
            phone.beforeSigning = { throw ProviderException() }
            headers(Level.PROOF)
            install.clockError += 1000
            repeat(3) { headers(Level.PROOF) }
            phone.beforeSigning = {}
            time.advance(400)
            assertEquals("valid", verdict(Level.ASSERTION))
        }
        assertEquals(1, phone.requests.size)
    }
}
