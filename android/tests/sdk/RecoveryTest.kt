package hallmark.android

import hallmark.android.internal.service.Reply
import hallmark.testing.subject
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import kotlinx.coroutines.yield
import java.io.IOException
import java.net.UnknownHostException
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertNotEquals
import kotlin.test.assertTrue

internal class RecoveryTest : SdkTest() {
    @Test
    fun twentyFirstRequestsShareOneKeyAndOneThatIsCancelledStopsNoOther() {
        install.beforeCall = { delay(10) }
        val tokens = time.run {
            val callers = List(20) { async { install.hallmark.token().value } }
            delay(25)
            callers.first().cancel()
            callers.drop(1).awaitAll()
        }
        assertEquals(listOf(1, 1, 1), listOf(tokens.toSet().size, phone.keysMade, count("register")))
    }

    @Test
    fun aRelaunchUsesTheSavedTokenAndThenTheSavedKey() {
        val token = install.token()
        install.kill()
        install.calls.clear()
        assertEquals(token, install.token())
        assertEquals(emptyList(), install.calls)
        time.advance(HOUR)
        assertEquals(subject(token), subject(install.token()))
        assertEquals(1, count("renew"))
    }

    @Test
    fun aLostRegistrationReplyCostsNoKey() {
        answer("register", times = 1) { send -> send().let { throw IOException() } }
        waitOut(failure("network"))
        install.kill()
        assertEquals("valid", verdict(Level.PROOF))
        assertEquals(1, phone.keysMade)
    }

    @Test
    fun aKillBeforeOrAfterAnyStepCostsNoKey() {
        var step = 0
        do {
            val killed = Install(service)
            var left = step++
            val countDown = { if (left-- == 0) killed.kill() }
            killed.beforeCall = { countDown() }
            killed.afterCall = { countDown() }
            killed.beforeWriting = countDown
            val error = runCatching { killed.token() }.exceptionOrNull()
            assertTrue(error == null || error is CancellationException, "$error")
            left = -1
            killed.token()
            assertEquals(1, killed.phone.keysMade, "step $step")
        } while (error != null)
        assertTrue(step > 12)
    }

    @Test
    fun aKeyThatTheServiceHasLostIsReplacedInTheSameCall() {
        val old = subject(install.token())
        service.call("DELETE", "/v1/admin/instances/$old")
        time.advance(HOUR)
        assertNotEquals(old, subject(install.token()))
    }

    @Test
    fun aReattestWithAWaitReplacesTheKeyOnlyIfItIsRepeated() {
        val old = subject(install.token())
        for (times in 1..2) {
            time.advance(HOUR)
            answer("renew", times) { refusal("unknown_instance", "reattest", retryAfter = "600") }
            val error = failure("refused")
            assertEquals(600, error.retryAfter?.seconds)
            waitOut(error)
            assertEquals(times == 1, subject(install.token()) == old)
        }
    }

    @Test
    fun aChainThatWaitedTooLongIsReplaced() {
        answer("register", times = 1) { throw IOException() }
        waitOut(failure("network"))
        answer("register", times = 1) { refusal("attestation_expired", "reattest") }
        install.token()
        assertEquals(2, phone.keysMade)
    }

    @Test
    fun keysThatTheServiceAlwaysRefusesStopAtTheBudget() {
        answer("register") { refusal("untrusted_chain", "reattest") }
        repeat(23 * 60) {
            headers()
            install.kill()
            time.advance(60)
        }
        assertEquals(4, phone.keysMade)
        assertTrue(failure("key_budget_spent").retryAfter!!.seconds in 1..2 * HOUR)
        install.network = { _, send -> send() }
        time.advance(2 * HOUR)
        install.token()
    }

    @Test
    fun noReplyButAVerdictOnTheKeyReplacesIt() {
        val old = subject(install.token())
        val bodies =
            listOf("", "<html>", "{}", "[".repeat(50_000), """{"token":"a\nb","expires_in":1,"server_time":1}""")
        val replies = bodies.map { Reply(200, it) { null } } + listOf(
            Reply(500, "") { null },
            Reply(302, "") { null },
            refusal("rate_limited", "retry", status = 429, retryAfter = "99999"),
            refusal("unknown_instance", "reattest", status = 502),
            refusal("new_code", "new_action"),
        )
        for (reply in replies) {
            time.advance(HOUR)
            answer("renew", times = 1) { reply }
            val error = runCatching { install.token() }.exceptionOrNull() as HallmarkException
            assertTrue(error.isRetryable && error.retryAfter!!.seconds <= HOUR)
            waitOut(error)
            assertEquals(old, subject(install.token()))
        }
        time.advance(HOUR)
        answer("challenge", times = 1) { refusal("unknown_instance", "reattest") }
        waitOut(failure("refused"))
        assertEquals(old, subject(install.token()))
    }

    @Test
    fun retryIsObeyedOnceWithANewChallenge() {
        answer("register", times = 3) { refusal("challenge_expired", "retry") }
        waitOut(failure("refused"))
        assertEquals(2, count("register"))
        install.token()
        assertEquals(1, phone.keysMade)
    }

    @Test
    fun theBackoffDoublesWithJitterSurvivesARelaunchAndEndsWithAnUpdate() {
        answer("challenge") { Reply(503, "") { null } }
        for (ceiling in listOf(2, 4, 8, 16, 32, 64, 128, 256, 300, 300)) {
            val error = failure("network")
            assertTrue(error.retryAfter!!.toMillis() in ceiling * 500..ceiling * 1000)
            install.kill()
            val calls = count("challenge")
            failure("network")
            assertEquals(calls, count("challenge"))
            waitOut(error)
        }
        failure("network")
        install.network = { _, send -> send() }
        install.appVersion = "1.1"
        install.kill()
        install.token()
    }

    @Test
    fun beingOfflineStartsNoBackoff() {
        install.network = { _, _ -> throw UnknownHostException() }
        assertEquals(null, failure("offline").retryAfter)
        install.network = { _, send -> send() }
        install.token()
    }

    @Test
    fun aWrongClockChangesNothingAndOneSetBackEndsTheToken() {
        install.clockError = -2.0 * DAY
        val first = install.token()
        assertEquals("valid", verdict(Level.PROOF))
        install.clockError -= HOUR
        assertEquals("valid", verdict(Level.PROOF))
        assertNotEquals(first, install.token())
        assertEquals(subject(first), subject(install.token()))
    }

    @Test
    fun aTokenThatExpiresWhileTheAppIsFrozenIsRenewed() {
        answer("register") { send -> send().also { install.clockError += 2 * HOUR } }
        assertTrue(time.run { install.hallmark.token() }.expiresIn.seconds > 3000)
        assertEquals(1, count("renew"))
    }

    @Test
    fun storageThatCannotBeReadYetChangesNothing() {
        val token = install.token()
        install.kill()
        install.isStorageReadable = false
        assertTrue(failure("storage").isRetryable)
        install.isStorageReadable = true
        assertEquals(token, install.token())
    }

    @Test
    fun aFullDiskStillRenewsButMakesNoKeyThatItCannotName() {
        install.beforeWriting = { throw IOException() }
        failure("storage")
        assertEquals(0, phone.requests.size)
        install.beforeWriting = {}
        val first = subject(install.token())
        install.beforeWriting = { throw IOException() }
        time.advance(HOUR)
        assertEquals(first, subject(install.token()))
        assertEquals("valid", verdict(Level.PROOF))
    }

    @Test
    fun aRevokedInstanceLosesItsTokenAndKeepsItsKey() {
        service.call("POST", "/v1/admin/instances/${subject(install.token())}/revoke", "")
        assertFalse(time.run { install.hallmark.handle(401, install.hallmark.headers("GET", API)) { null } })
        assertEquals(mapOf("Hallmark-Unavailable" to "denied"), headers())
        time.advance(DAY)
        val error = failure("refused")
        assertTrue(error.serviceCode == "revoked" && !error.isRetryable && phone.keysMade == 1)
    }

    @Test
    fun eachAccountHasAKeyOfItsOwnUntilItIsForgotten() {
        val tokens = listOf("a", "b", "c", "d", "é\"").map { time.run { install.hallmark.account(it).token().value } }
        assertEquals(5, tokens.map(::subject).toSet().size, "First keys are outside the budget.")
        assertEquals("é\"", service.instance(tokens.last()).getString("account"))
        assertFalse("é" in install.savedState!!)
        time.run { install.hallmark.account("a").forget() }
        assertEquals(4, phone.keys.size)
        assertNotEquals(subject(tokens[0]), subject(time.run { install.hallmark.account("a").token().value }))
        assertEquals(tokens[1], time.run { install.hallmark.account("b").token().value })
    }

    @Test
    fun forgettingFailsACallThatWaitsAndLeavesNoKey() {
        install.hang(5) { phone.keysMade == 1 }
        val error = time.run {
            val caller = async { runCatching { install.hallmark.token() }.exceptionOrNull() }
            while (phone.keysMade == 0) yield()
            delay(1)
            install.hallmark.forget()
            caller.await()
        }
        assertEquals("forgotten", (error as HallmarkException).kind)
        time.advance(60)
        assertEquals(0, phone.keys.size)
    }

    @Test
    fun processesShareOneKeyAndEachOthersRenewals() {
        install.beforeCall = { delay(100) }
        val processes = listOf(install.hallmark, install.secondProcess())
        assertEquals(1, time.run { processes.map { async { it.token().value } }.awaitAll() }.toSet().size)
        time.advance(HOUR)
        assertEquals(1, processes.map { time.run { it.token().value } }.toSet().size)
        phone.keys.clear()
        assertEquals(listOf("valid", "valid"), processes.map { verdict(Level.PROOF, headers(Level.PROOF, it)) })
        assertEquals(2, phone.keysMade)
    }
}
