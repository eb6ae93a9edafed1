package hallmark.android

import hallmark.android.internal.base64Url
import hallmark.testing.subject
import java.io.IOException
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFalse
import kotlin.test.assertTrue

internal class FreshFactsTest : SdkTest() {
    private fun patchLevel() = service.instance(install.token()).getJSONObject("android").getString("os_patch_level")

    private fun updateOs(level: Int) {
        phone.patchLevel = level
        install.kill()
    }

    @Test
    fun factsFollowAnUpdateOfTheOsOrTheAppAndLeaveNoKeyBehind() {
        val first = subject(install.token())
        updateOs(202610)
        time.advance(HOUR)
        assertEquals("2026-10", patchLevel())
        install.appVersion = "2.0"
        install.kill()
        repeat(3) {
            time.advance(HOUR)
            assertEquals(first, subject(install.token()))
        }
        assertEquals(listOf(3, 1), listOf(phone.keysMade, phone.keys.size))
    }

    @Test
    fun factsAreSentWeeklyOrAsThePolicySays() {
        fun keysInTwoWeeks(): Int {
            val before = phone.keysMade
            repeat(14) {
                time.advance(DAY)
                install.token()
            }
            return phone.keysMade - before
        }
        install.token()
        assertEquals(2, keysInTwoWeeks())
        setPolicy("{ config: { refresh_facts_after: 172800 } }")
        assertEquals(7, keysInTwoWeeks())
    }

    @Test
    fun aPhoneThatIsDeniedAsItEnrolsGetsInOnceUpdatedWithTheSameKey() {
        setPolicy("{ minimum_patch_level: '2026-10' }")
        assertEquals("update_required", failure("refused").serviceCode)
        val alias = phone.keys.keys.single()
        repeat(30) {
            time.advance(60)
            assertEquals(mapOf("Hallmark-Unavailable" to "denied"), headers())
        }
        assertEquals(1, phone.keysMade)
        updateOs(202610)
        assertEquals("2026-10", patchLevel())
        time.advance(1)
        assertEquals(setOf(alias), phone.keys.keys)
    }

    @Test
    fun updateRequiredFromAGuardIsAnsweredWithFactsBeforeItIsObeyed() {
        val sent = headers()
        setPolicy("{ minimum_patch_level: '2026-10' }")
        val reply = mapOf("Hallmark-Error" to "update_required", "Hallmark-Action" to "stop")
        assertEquals("update_required", verdict(Level.TOKEN))
        assertFalse(time.run { install.hallmark.handle(403, sent, reply::get) })
        updateOs(202610)
        assertTrue(time.run { install.hallmark.handle(403, install.hallmark.headers("GET", API), reply::get) })
        assertEquals("valid", verdict(Level.TOKEN))
    }

    @Test
    fun updateRequiredFromARenewalIsAnsweredWithFactsToo() {
        install.token()
        setPolicy("{ minimum_patch_level: '2026-10' }")
        // The running app has not seen its version change.
        phone.patchLevel = 202610
        time.advance(HOUR)
        assertEquals("2026-10", patchLevel())
    }

    @Test
    fun aRefusedChainRenewsOnTheOldFactsAndIsTriedAgainLater() {
        val first = subject(install.token())
        updateOs(202610)
        phone.isLocked = false
        time.advance(HOUR)
        assertEquals("2026-09", patchLevel())
        phone.isLocked = true
        time.advance(HOUR)
        assertEquals("2026-10", patchLevel())
        assertEquals(first, subject(install.token()))
    }

    @Test
    fun factsThatNeverArrivedAreSentAgain() {
        install.token()
        updateOs(202610)
        time.advance(HOUR)
        answer("renew", times = 1) { throw IOException() }
        waitOut(failure("network"))
        assertEquals("2026-10", patchLevel())
    }

    @Test
    fun aStalePlayProviderIsAskedOnceMoreWithTheChainsNonce() {
        val nonces = mutableListOf<String>()
        install.options.playIntegrity = PlayIntegrity { nonce ->
            nonces += nonce
            if (nonces.size == 1) throw IllegalStateException("-19") else "a-classic-token"
        }
        install.token()
        assertEquals(List(2) { phone.requests.single().challenge!!.base64Url() }, nonces)
        assertEquals("a-classic-token", install.lastPayload.getString("play_integrity_token"))
        time.advance(HOUR)
        install.token()
        assertEquals(2, nonces.size, "A plain renewal uses no quota.")
    }

    @Test
    fun aPlayProviderThatFailsHangsOrHasNoTokenLocksNobodyOut() {
        for (provider in listOf(
            PlayIntegrity {
                throw IOException()
            },
            PlayIntegrity { null },
            PlayIntegrity { "a".repeat(200_000) },
        )) {
            install.kill()
            install.savedState = null
            install.options.playIntegrity = provider
            assertEquals("valid", verdict(Level.TOKEN))
        }
        assertEquals(1, install.events.count { it.error?.kind == "play_integrity" })
        install.kill()
        install.savedState = null
        install.hang(1000) { phone.keysMade == 4 }
        val start = time.seconds
        install.token()
        assertEquals(15.0, time.seconds - start)
    }
}
