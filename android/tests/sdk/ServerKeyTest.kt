package hallmark.android

import android.security.KeyStoreException.Companion.ERROR_KEYMINT_FAILURE
import android.security.KeyStoreException.Companion.RETRY_WITH_EXPONENTIAL_BACKOFF
import android.security.keystore.KeyPermanentlyInvalidatedException
import hallmark.testing.subject
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import java.io.IOException
import java.security.ProviderException
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertNotEquals
import kotlin.test.assertTrue

internal class ServerKeyTest : WalletTest() {
    private fun loseAttestedKey() = phone.keys.values.removeAll { it.chain.size > 1 }

    @Test
    fun aKeySurvivesARelaunchAndANewInstance() {
        val key = present().key
        val instance = subject(install.token())
        install.kill()
        assertEquals(key, present().key)

        loseAttestedKey()
        assertEquals(key, present(forceNew = true).key)
        assertNotEquals(instance, subject(install.token()))
        assertEquals(1, serverAliases().size)
        assertEquals(key, present().key)
    }

    @Test
    fun aKeyThatIsGoneOrDeadIsReplacedInTheSameCallAndCostsNoInstance() {
        val keys = mutableSetOf(present().key)
        phone.keys.remove(serverAliases().single())
        keys += present().key
        val alias = serverAliases().single()
        phone.beforeReading = { if (it == alias) throw KeyPermanentlyInvalidatedException() }
        install.kill()
        keys += present().key
        assertEquals(listOf(3, 1, 1), listOf(keys.size, serverAliases().size, count("register")))
    }

    @Test
    fun aPassingFailureCostsNoKey() {
        val key = present().key
        phone.beforeSigning = { throw keystoreError(ERROR_KEYMINT_FAILURE, RETRY_WITH_EXPONENTIAL_BACKOFF) }
        repeat(5) {
            assertEquals(ERROR_KEYMINT_FAILURE, failure("keystore") { present() }.keystoreCode)
            time.advance(200)
        }
        phone.beforeSigning = {}
        assertEquals(key, present().key)
    }

    @Test
    fun aKeyOutlastsALongFailureOfTheWholeKeystore() {
        val key = present().key
        phone.beforeSigning = { throw ProviderException() }
        phone.beforeGenerating = { throw ProviderException() }
        repeat(5) {
            failure("keystore") { present() }
            time.advance(200)
        }
        phone.beforeSigning = {}
        assertEquals(key, present().key)
    }

    @Test
    fun onlyThreeSpacedFailuresInARowReplaceAKey() {
        val key = present().key
        val alias = serverAliases().single()
        fun failTwice() {
            phone.beforeReading = { if (it == alias) throw ProviderException() }
            repeat(2) {
                failure("keystore") { present() }
                assertEquals("valid", verdict(Level.ASSERTION))
                time.advance(150)
            }
        }
        failTwice()
        phone.beforeReading = {}
        assertEquals(key, present().key)
        failTwice()
        assertNotEquals(key, present().key)
    }

    @Test
    fun theLeastRecentlyAttestedOfAHundredKeysGivesWayButNotToAFailure() {
        val servers = List(101) { "$ISSUER/$it" }
        val keys = servers.take(100).map { present(it).key }
        // A new instance has a new daily limit.
        loseAttestedKey()
        present(servers[0], forceNew = true)
        val before = serverAliases()
        answer(ROUTE, times = 1) { throw IOException() }
        failure("network") { present(servers[100]) }
        assertEquals(before, serverAliases())

        present(servers[100])
        assertEquals(100, serverAliases().size)
        assertEquals(listOf(keys[0], keys[2]), listOf(present(servers[0]).key, present(servers[2]).key))
        assertNotEquals(keys[1], present(servers[1]).key)
    }

    @Test
    fun forgettingDeletesOnlyThatAccountsKeys() {
        val account = install.hallmark.account("a")
        val kept = present().key
        val forgotten = present(of = account).key
        present(OTHER_ISSUER, of = account)
        time.run { account.forget() }
        assertEquals(2, phone.keys.size)
        assertEquals(kept, present().key)
        assertNotEquals(forgotten, present(of = account).key)
    }

    @Test
    fun forgettingFailsACallThatWaitsAndLeavesNoKey() {
        install.token()
        time.advance(1)
        install.hang(5)
        val error = time.run {
            val caller = async { runCatching { install.hallmark.clientAttestationHeaders(ISSUER) }.exceptionOrNull() }
            delay(1000)
            install.hallmark.forget()
            caller.await()
        }
        assertEquals("forgotten", (error as HallmarkException).kind)
        time.advance(60)
        assertEquals(listOf(2, 0), listOf(phone.keysMade, phone.keys.size))
    }

    @Test
    fun processesEndUpWithOneKey() {
        install.beforeCall = { delay(100) }
        val processes = listOf(install.hallmark, install.secondProcess())
        val all = time.run { processes.map { async { checked(it.clientAttestationHeaders(ISSUER)) } }.awaitAll() }
        assertEquals(listOf(1, 1), listOf(all.map { it.key }.toSet().size, serverAliases().size))
    }

    @Test
    fun aFullDiskRefusesANewKeyButNotASavedOne() {
        val key = present().key
        present(OTHER_ISSUER)
        install.beforeWriting = { throw IOException() }
        assertEquals(key, present(forceNew = true).key)
        failure("storage") { present("https://third.example.com") }
        assertEquals(2, serverAliases().size)
    }

    @Test
    fun aKillAtAnyStepLeaksNoKey() {
        var step = 0
        do {
            val killed = Install(service)
            val ask = { killed.time.run { killed.hallmark.clientAttestationHeaders(ISSUER) } }
            killed.token()
            var left = step++
            val countDown = { if (left-- == 0) killed.kill() }
            killed.beforeCall = { countDown() }
            killed.afterCall = { countDown() }
            killed.beforeWriting = countDown
            val error = runCatching(ask).exceptionOrNull()
            assertTrue(error == null || error is CancellationException || !killed.isRunning, "$error")
            left = -1
            killed.time.advance(HOUR)
            checked(ask())
            killed.time.advance(1)
            assertEquals(2, killed.phone.keys.size, "step $step")
        } while (error != null)
        assertTrue(step > 10)
    }

    @Test
    fun strongBoxIsUsedIfTheAppAsksAndItWorks() {
        install.options.prefersStrongBox = true
        present()
        assertTrue(phone.requests.last().run { inStrongBox && !withModel && challenge == null })
        phone.beforeGenerating = { if (it.inStrongBox) throw ProviderException() }
        present(OTHER_ISSUER)
    }
}
