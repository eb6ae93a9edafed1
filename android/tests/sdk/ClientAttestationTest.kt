package hallmark.android

import hallmark.android.internal.service.Reply
import hallmark.testing.OAUTH_CLIENT_ID
import hallmark.testing.TestService
import hallmark.testing.subject
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import java.util.concurrent.ExecutionException
import kotlin.math.abs
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertNotEquals
import kotlin.test.assertTrue

internal class ClientAttestationTest : WalletTest() {
    private fun refused(code: String, work: () -> Any? = { present() }) = failure("refused", work).also {
        assertEquals(code to "client_attestation", it.serviceCode to it.stage)
    }

    private fun admin(method: String, action: String = "") =
        service.call(method, "/v1/admin/instances/${subject(install.token())}$action", "".takeIf { method == "POST" })

    @Test
    fun theHeadersVerifyAndGoByTheServicesClock() {
        install.clockError = 3.0 * DAY
        val first = present()
        assertEquals(OAUTH_CLIENT_ID, first.proof.get("iss"))
        assertTrue(abs(first.proof.getLong("iat") - System.currentTimeMillis() / 1000) < 30)
        assertFalse(first.proof.has("challenge"))
        assertTrue(install.events.any { it.stage == "client_attestation" && it.error == null })
        assertFalse("issuer" in install.savedState!!)

        val second = present(challenge = "é \"1\"")
        assertEquals("é \"1\"", second.proof.get("challenge"))
        assertNotEquals(first.proof.get("jti"), second.proof.get("jti"))
        assertEquals(first.attestation, second.attestation)
    }

    @Test
    fun eachServerAndEachAccountGetsAKeyAndAnIndexOfItsOwn() {
        val all = listOf(ISSUER, OTHER_ISSUER, "$ISSUER/").map { present(it) } +
            present(of = install.hallmark.account("a"))
        assertEquals(listOf(4, 4), listOf(all.map { it.key }.toSet().size, all.map { it.index }.toSet().size))
        assertEquals(all[1].attestation, present(OTHER_ISSUER).attestation)
    }

    @Test
    fun anAttestationIsKeptUntilAMinuteBeforeItExpires() {
        answer(ROUTE) { send ->
            send().let { Reply(it.status, it.body.replace(Regex("(?<=\"expires_in\":)\\d+"), "600"), it.header) }
        }
        val first = present()
        install.calls.clear()
        time.advance(539)
        assertEquals(first.attestation, present().attestation)
        assertEquals(emptyList(), install.calls - "reports")
        time.advance(2)
        assertNotEquals(first.index, present().index)
    }

    @Test
    fun forceNewGetsAnotherAttestationForTheSameKey() {
        val first = present()
        val second = present(forceNew = true)
        assertEquals(first.key, second.key)
        assertNotEquals(first.index, second.index)
        assertEquals(second.attestation, present().attestation)
    }

    @Test
    fun concurrentCallersShareOneKeyAndOneFetchEvenIfOneIsCancelled() {
        install.beforeCall = { delay(10) }
        val servers = List(20) { if (it % 2 == 0) ISSUER else OTHER_ISSUER }
        val all = time.run {
            val cancelled = async { install.hallmark.clientAttestationHeaders(ISSUER) }
            val callers = servers.map { async { checked(install.hallmark.clientAttestationHeaders(it), it) } }
            delay(25)
            cancelled.cancel()
            callers.awaitAll()
        }
        assertEquals(2, all.map { it.key }.toSet().size)
        assertEquals(2, servers.zip(all.map { it.attestation }).toSet().size)
        assertEquals(listOf(3, 2), listOf(phone.keysMade, count(ROUTE)))
    }

    @Test
    fun aStaleGrantIsRenewedOnce() {
        admin("POST", "/revoke")
        admin("POST", "/unrevoke")
        // The service refuses challenges from the second of a revocation.
        Thread.sleep(1100)
        present()
        assertEquals(listOf("token_expired"), install.events.mapNotNull { it.error?.serviceCode })
        assertEquals(listOf(1, 2), listOf(count("renew"), count(ROUTE)))

        answer(ROUTE) { refusal("token_expired", "renew") }
        refused("token_expired") { present(forceNew = true) }
        assertEquals(listOf(2, 4), listOf(count("renew"), count(ROUTE)))
    }

    @Test
    fun aDeletedInstanceEnrolsAgainAndDropsItsAttestations() {
        val first = present()
        admin("DELETE")
        present(OTHER_ISSUER)
        assertEquals("unknown_instance", install.events.first { it.error != null }.error?.serviceCode)
        val second = present()
        assertEquals(first.key, second.key)
        assertNotEquals(first.index, second.index)
    }

    @Test
    fun aRevokedInstanceLosesEveryAttestation() {
        present()
        admin("POST", "/revoke")
        assertFalse(refused("revoked") { present(OTHER_ISSUER) }.isRetryable)
        assertEquals("revoked", failure("refused") { present() }.serviceCode)
        assertEquals(1, serverAliases().size)
    }

    @Test
    fun aRenewalThatIsDeniedDropsTheAttestationsToo() {
        present()
        admin("POST", "/revoke")
        time.run { install.hallmark.handle(401, install.hallmark.headers("GET", API)) { null } }
        assertEquals("revoked", failure("refused") { present() }.serviceCode)
    }

    @Test
    fun aRetryUsesANewChallengeAndHappensOnce() {
        val challenges = mutableSetOf<Any>()
        answer(ROUTE, times = 3) {
            challenges += install.lastPayload.get("challenge")
            refusal("challenge_expired", "retry")
        }
        refused("challenge_expired")
        assertEquals(2, count(ROUTE))
        present()
        assertEquals(3, challenges.size)
    }

    @Test
    fun aRetryAfterHoldsBackEveryFetchButNoCachedAttestation() {
        present()
        answer(ROUTE, times = 1) { refusal("unavailable", "retry", 503, retryAfter = "120") }
        refused("unavailable") { present(OTHER_ISSUER) }
        install.calls.clear()
        time.advance(100)
        val error = refused("unavailable") { present("https://third.example.com") }
        assertTrue(error.retryAfter!!.seconds in 19..20)
        present()
        assertEquals(emptyList(), install.calls)
        waitOut(error)
        present(OTHER_ISSUER)
    }

    @Test
    fun theDailyLimitComesWithAWait() {
        // The count starts again if the test crosses midnight in UTC.
        val error = refused("rate_limited") { repeat(201) { present(forceNew = true) } }
        assertTrue(error.isRetryable && error.retryAfter != null)
    }

    @Test
    fun aReplyThatIsNoAttestationIsANetworkFailure() {
        val values = listOf("a", "a.!.c", "a.e30.c", "a.eyJzdWIiOiJhIn0.c\\n")
        for (body in values.map { """{"client_attestation": "$it", "expires_in": 600}""" } + "{}" + "<html>") {
            answer(ROUTE) { Reply(200, body) { null } }
            assertEquals("client_attestation", failure("network") { present() }.stage)
        }
    }

    @Test
    fun anAppWithNoClientIdIsRefusedAndKeepsNoKey() {
        TestService(oauthClientId = null).use { plain ->
            val other = Install(plain)
            val error = refused("method_not_accepted") {
                other.time.run { other.hallmark.clientAttestationHeaders(ISSUER) }
            }
            other.time.advance(1)
            assertTrue(!error.isRetryable && other.phone.keys.size == 1)
        }
    }

    @Test
    fun aDebugTokenIsUnsupported() {
        val request = """{"app_id": "android:com.example.app", "name": "wallet"}"""
        install.options.debugSecret = service.call("POST", "/v1/admin/debug-secrets", request).getString("secret")
        install.isEmulator = true
        val error = failure("unsupported") { present() }
        assertEquals("client_attestation" to false, error.stage to error.isRetryable)
        assertEquals(listOf(0, 0), listOf(phone.keysMade, count(ROUTE)))
    }

    @Test
    fun aBadServerOrChallengeIsMisuse() {
        val longest = "$ISSUER/".padEnd(2048, 'a')
        for (server in listOf("", "issuer.example.com", "wss://a.example", "https://", "$ISSUER/a b", longest + "a")) {
            val error = failure("misuse") { present(server) }
            assertEquals("client_attestation" to false, error.stage to error.isRetryable)
        }
        failure("misuse") { present(challenge = "é".repeat(1025)) }
        assertEquals(emptyList(), install.calls)
        present(longest, "é".repeat(1024))
    }

    @Test
    fun theStubGivesBothHeadersOrItsFailure() {
        fun ask(failure: String?, server: String = ISSUER) =
            Hallmark.stub(emptyList(), failure).clientAttestationHeadersAsync(server, null, false).get()

        fun kind(work: () -> Any) = (assertFailsWith<ExecutionException> { work() }.cause as HallmarkException).kind
        assertEquals(mapOf("OAuth-Client-Attestation" to "stub", "OAuth-Client-Attestation-PoP" to "stub"), ask(null))
        assertEquals("offline", kind { ask(HallmarkException.OFFLINE) })
        assertEquals("misuse", kind { ask(null, "issuer") })
    }
}
