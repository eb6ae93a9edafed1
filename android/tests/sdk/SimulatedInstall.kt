package hallmark.android

import android.security.KeyStoreException
import hallmark.android.internal.service.Reply
import hallmark.android.internal.sha256
import hallmark.testing.TestService
import hallmark.testing.subject
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.delay
import java.io.IOException
import java.net.UnknownHostException
import java.security.ProviderException
import java.security.UnrecoverableKeyException

/** A way to break a promise on purpose, which shows that its check can fail. */
internal enum class Sabotage { NONE, NEVER_RECOVER, LOSE_STATE, IGNORE_BUDGET }

/** One phone's two weeks. Faults stop on day 12. */
internal class SimulatedInstall(private val service: TestService, seed: Long, private val sabotage: Sabotage) {
    private val install = Install(service, seed)
    private val random = install.random
    private val time = install.time
    private val phone = install.phone

    val counts = mutableMapOf<String, Int>()
    val isCapable = random.nextDouble() >= 0.025
    var keysLost = 0
    var mostKeysInADay = 0

    /** The minutes from the end of the faults to a token that the service accepts. */
    var minutesToToken: Int? = null

    private var instanceId: String? = null

    /** Set by what really destroys a key, after which a new one is no loss. */
    private var isKeyDestroyed = false
    private var keystoreDownUntil = 0.0
    private val keyTimes = mutableListOf<Double>()
    private val registeredAliases = mutableSetOf<String>()
    private val hasFaults get() = time.seconds < FAULTS_END

    fun run() {
        install.options.prefersStrongBox = random.nextBoolean()
        injectFaults()
        time.advance(random.nextInt(4 * DAY))
        while (hasFaults) {
            betweenSessions()
            session()
            time.advance(minOf(random.nextDouble(0.1, 1.9) * DAY, FAULTS_END - time.seconds))
        }
        install.kill()
        install.isStorageReadable = true
        if (sabotage == Sabotage.NEVER_RECOVER) install.network = { _, _ -> throw IOException() }
        if (isCapable) {
            minutesToToken =
                (0..2 * DAY / 60).firstOrNull { isAdmitted() || false.also { time.advance(60) } }
        }
    }

    private fun happens(name: String, chance: Double): Boolean =
        (hasFaults && random.nextDouble() < chance).also { if (it) count(name) }

    private fun count(name: String) = counts.merge(name, 1, Int::plus)

    private fun injectFaults() {
        install.beforeCall = {
            if (happens("kill", 0.004)) install.kill()
            if (happens("hung call", 0.003)) delay(random.nextLong(20_000, 120_000))
        }
        install.afterCall = { if (happens("kill", 0.004)) install.kill() }
        install.beforeWriting = {
            if (happens("kill", 0.004)) install.kill()
            if (happens("failed write", 0.01)) throw IOException()
        }
        install.network = ::network
        val keystoreFault = {
            if (time.seconds < keystoreDownUntil && hasFaults) throw ProviderException()
            if (happens("Keystore failure, alone", 0.02)) throw keystoreError(KeyStoreException.ERROR_KEYMINT_FAILURE)
        }
        phone.beforeSigning = keystoreFault
        phone.beforeReading =
            { runCatching(keystoreFault).onFailure { throw UnrecoverableKeyException().initCause(it) } }
        val hasBrokenStrongBox = random.nextInt(10) == 0
        val cannotAttestModel = random.nextInt(3) == 0
        phone.beforeGenerating = {
            keystoreFault()
            if (!isCapable) throw keystoreError(KeyStoreException.ERROR_KEYMINT_FAILURE)
            if (it.inStrongBox && hasBrokenStrongBox) throw ProviderException()
            if (it.withModel && cannotAttestModel) throw keystoreError(KeyStoreException.ERROR_ID_ATTESTATION_FAILURE)
            if (happens(
                    "no attestation keys",
                    0.05,
                )
            ) {
                throw keystoreError(16, KeyStoreException.RETRY_WHEN_CONNECTIVITY_AVAILABLE)
            }
        }
    }

    private fun network(name: String, send: () -> Reply): Reply {
        if (OUTAGES.any {
                time.seconds in it
            }
        ) {
            return Reply(503, "") { null }.also { count("call in a service outage") }
        }
        if (happens("offline", 0.02)) throw UnknownHostException()
        if (name == "register") recordKey()
        if (name == "register" && sabotage == Sabotage.IGNORE_BUDGET) {
            install.savedState = install.savedState?.replace("\"first\":false", "\"first\":true")
            return refusal("untrusted_chain", "reattest")
        }
        val reply = send()
        if (reply.status == 200 && (name == "register" || name == "renew")) count("grant")
        if (happens("lost reply", 0.02)) throw IOException()
        return if (happens("garbled reply", 0.005)) Reply(200, reply.body.take(20)) { null } else reply
    }

    /** The first key after installing is outside the budget. */
    private fun recordKey() {
        if (!registeredAliases.add(install.lastPayload.getString("attestation_data"))) return
        count("key")
        keyTimes += time.seconds
        mostKeysInADay = maxOf(mostKeysInADay, keyTimes.drop(1).count { time.seconds - it < DAY })
    }

    private fun betweenSessions() {
        if (random.nextBoolean()) install.kill()
        if (happens("update of the OS or the app", 0.05)) {
            install.kill()
            if (random.nextBoolean()) {
                phone.patchLevel = minOf(phone.patchLevel + 1, 202612)
            } else {
                install.appVersion +=
                    ".1"
            }
        }
        if (happens("reinstall", 0.01)) destroyKey { install.savedState = null }.also { keyTimes.clear() }
        if (happens("restore with files but no key", 0.01)) destroyKey {}
        if (happens("clock set up to two days wrong", 0.02)) {
            install.clockError = random.nextDouble(-2.0, 2.0) * DAY
            // A jump forward resets the budget.
            keyTimes.retainAll(keyTimes.take(1).toSet())
        }
        if (happens("Keystore failure, up to an hour", 0.02)) keystoreDownUntil = time.seconds + random.nextInt(HOUR)
        if (instanceId != null && happens("key lost by the service", 0.005)) {
            service.call("DELETE", "/v1/admin/instances/$instanceId")
            isKeyDestroyed = true
        }
        if (sabotage == Sabotage.LOSE_STATE) install.kill().also { install.savedState = null }
        install.isStorageReadable = !happens("launch with locked storage", 0.02)
    }

    private fun destroyKey(alsoDo: () -> Unit) {
        install.kill()
        phone.keys.clear()
        isKeyDestroyed = true
        alsoDo()
    }

    private fun session() {
        install.isInForeground = true
        repeat(random.nextInt(1, 6)) {
            install.hallmark.start()
            request(listOf(Level.TOKEN, Level.PROOF, Level.ASSERTION).random(random))
            time.advance(random.nextInt(10, 300))
        }
        install.isInForeground = false
        install.events.clear()
        install.calls.clear()
    }

    private fun request(level: Level): Map<String, String> {
        val hallmark = install.hallmark
        val headers = try {
            time.run { hallmark.headers("GET", API, level) }
        } catch (_: CancellationException) {
            return emptyMap()
        }
        val id = headers["Hallmark-Token"]?.let(::subject) ?: return headers
        if (instanceId != null && id != instanceId) {
            if (!isKeyDestroyed) keysLost += 1
            isKeyDestroyed = false
        }
        instanceId = id
        return headers
    }

    /** An assertion shows that the key works and that the service knows it. A refusal is handled as an app would. */
    private fun isAdmitted(): Boolean {
        val headers = request(Level.ASSERTION)
        if ("Hallmark-Assertion" !in headers) return false
        val verdict = service.verify("assertion", "GET", API, ByteArray(0).sha256(), headers::get)
        if (!verdict.has("code")) return true
        val reply = mapOf(
            "Hallmark-Error" to verdict.getString("code"),
            "Hallmark-Action" to verdict.getString("action"),
        )
        time.run { install.hallmark.handle(403, headers, reply::get) }
        return false
    }

    private companion object {
        const val FAULTS_END = 12.0 * DAY
        val OUTAGES = listOf(2.0 * DAY..2.25 * DAY, 8.0 * DAY..9.0 * DAY)
    }
}
