package hallmark.android

import hallmark.android.internal.state.KeyBudget
import hallmark.android.internal.state.KeyHealth
import hallmark.android.internal.state.State
import hallmark.testing.StoredKey
import hallmark.testing.claims
import hallmark.testing.newKeyPair
import org.json.JSONObject
import java.io.File
import kotlin.random.Random
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

internal class SavedStateTest : SdkTest() {
    /** Every later release must open it. Never edit it. */
    private val fixture = File("android/tests/fixtures/state-1.json").readText()

    @Test
    fun formatOneOpensWhole() {
        assertEquals(JSONObject(fixture).toString(), State(JSONObject(fixture)).toJson().toString())
        install.savedState = fixture
        assertEquals("a.saved.token", install.token())
        val report = time.run { install.hallmark.diagnosticReport() }
        for (fact in listOf(
            "2 in a row; attest: keystore_16",
            "key budget: 1 of 5 used",
            "rollout bucket: 42",
            "not yet enrolled",
        )) {
            assertTrue(fact in report, report)
        }
    }

    @Test
    fun serverKeysOpenWhole() {
        // Every later release must open this too. Never edit it.
        val saved = JSONObject(File("android/tests/fixtures/state-1-server-keys.json").readText())
        val state = State(saved)
        assertEquals(saved.toString(), state.toJson().toString())
        assertEquals(3, state.aliases.size)

        install.savedState = "$saved"
        phone.keys["hallmark-0011223344556677-issuer"] = StoredKey(newKeyPair(), emptyList())
        val headers = time.run { install.hallmark.clientAttestationHeaders("https://issuer.example.com") }
        val key = claims(headers.getValue("OAuth-Client-Attestation")).getJSONObject("cnf").getJSONObject("jwk")
        assertEquals("YMCOF-QUjFOHJWnGW8Ks3JYt-ENKtnZbkhC8Jf2Dbow", key.getString("x"))
    }

    @Test
    fun damagedStateOrALaterFormatNeverLocksTheAppOut() {
        val random = Random(16)
        val damaged = List(60) {
            val place = random.nextInt(fixture.length)
            fixture.take(place) + listOf("", "9", "-", "\"", "null").random(random) +
                fixture.drop(place + random.nextInt(1, 4))
        }
        for (text in damaged + listOf("", "\u0000".repeat(100), fixture.replace("\"format\": 1", "\"format\": 2"))) {
            install.kill()
            install.savedState = text
            time.advance(2 * DAY)
            assertEquals("valid", verdict(Level.TOKEN), text)
        }
        assertTrue(install.events.any { it.stage == "storage" })
    }

    @Test
    fun noDayEverHoldsMoreKeysThanTheBudgetAndItsWaitIsExact() {
        val random = Random(16)
        var budget = KeyBudget()
        val later = mutableListOf<Double>()
        val accounts = mutableSetOf<String>()
        var now = 0.0
        repeat(2000) { number ->
            now += random.nextInt(6 * HOUR)
            budget = KeyBudget(budget.toJson())
            val account = "${random.nextInt(5)}"
            val wait = budget.charge(account, "$number", 3, now)
            if (wait != null) {
                assertTrue(budget.charge(account, "$number", 3, now + wait - 1) != null)
                now += wait
                assertEquals(null, budget.charge(account, "$number", 3, now))
            }
            if (!accounts.add(account)) later += now
            assertTrue(later.count { now - it < DAY } <= 3)
        }
    }

    @Test
    fun oneJumpOfTheClockNeverTurnsABriefFailureIntoAReplacement() {
        val random = Random(16)
        repeat(500) {
            val health = KeyHealth()
            val jumpAt = random.nextInt(149)
            val jump = random.nextInt(-2 * DAY, 2 * DAY)
            for (second in 0 until 149 step random.nextInt(1, 20)) {
                assertFalse(health.recordFailure(second.toDouble() + if (second > jumpAt) jump else 0))
            }
        }
    }
}
