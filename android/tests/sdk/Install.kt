package hallmark.android

import hallmark.android.internal.Client
import hallmark.android.internal.platform.AndroidKeystore
import hallmark.android.internal.platform.AppInfo
import hallmark.android.internal.platform.Platform
import hallmark.android.internal.service.HttpTransport
import hallmark.android.internal.service.Reply
import hallmark.android.internal.service.Transport
import hallmark.android.internal.state.Storage
import hallmark.testing.FakePhone
import hallmark.testing.PACKAGE_NAME
import hallmark.testing.TestService
import hallmark.testing.claims
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.cancel
import kotlinx.coroutines.delay
import org.json.JSONObject
import java.io.Closeable
import java.io.IOException
import java.util.function.Consumer
import kotlin.random.Random

/** An installed app in virtual time. Its Keystore is a fake behind the SDK's real adapter, and its service is real. */
internal class Install(val service: TestService, seed: Long = 1) {
    val time = VirtualTime()
    val random = Random(seed)
    var phone = FakePhone(service.issuer).also(FakePhone.ofThread::set)
    val events = mutableListOf<Event>()
    val options = Options().apply { onEvent = Consumer { events += it } }

    var appVersion = "1.0"
    var isEmulator = false
    var clockError = 0.0
    var savedState: String? = null
    var isStorageReadable = true
    var beforeWriting: () -> Unit = {}

    /** The last segment of each path that was called. */
    val calls = mutableListOf<String>()

    /** Of the latest registration or renewal. */
    lateinit var lastPayload: JSONObject

    /** Gets each call's name, and a way to pass it on. */
    var network: (String, () -> Reply) -> Reply = { _, send -> send() }

    /** Runs before each blocking call. The call takes as long as this waits. */
    var beforeCall: suspend () -> Unit = {}
    var afterCall: suspend () -> Unit = {}

    private val locks = mutableSetOf<String>()
    private val processes = mutableListOf<Process>()
    var isInForeground = true
        set(value) {
            field = value
            processes.forEach { it.onForeground(value) }
        }

    /** The app's process. After a kill, this starts another. */
    val hallmark: Hallmark get() = (processes.firstOrNull() ?: Process().also(processes::add)).hallmark

    val isRunning get() = processes.isNotEmpty()

    fun secondProcess(): Hallmark = Process().also(processes::add).hallmark

    fun kill() {
        processes.forEach { it.end() }
        processes.clear()
        locks.clear()
    }

    fun token(): String = time.run { hallmark.token().value }

    /** Makes the next [count] blocking calls for which [applies] holds take this long. */
    fun hang(seconds: Long, count: Int = 1, applies: () -> Boolean = { true }) {
        var left = count
        beforeCall = { if (applies() && left-- > 0) delay(seconds * 1000) }
    }

    private inner class Process :
        Platform,
        Storage {
        private var isAlive = true
        var onForeground: (Boolean) -> Unit = {}

        override val app =
            AppInfo(PACKAGE_NAME, appVersion, "Pixel 9", "16", "BP3A", "$appVersion ${phone.patchLevel}", isEmulator)
        override val keystore = AndroidKeystore { phone.hasStrongBox }
        override val dispatcher = time
        override val transport = Transport { url, type, body ->
            val name = url.substringBefore('?').substringAfterLast('/')
            calls += name
            if (type == "application/jwt") lastPayload = claims(body!!)
            network(name) { HttpTransport().send(url, type, body) }
        }

        private val client = Client(service.url, options, this)
        val hallmark = Hallmark(client.requests(listOf("api.example.com")))

        fun end() {
            isAlive = false
            client.scope.cancel()
        }

        override fun storage(name: String) = this

        override fun now() = 1_800_000_000 + time.seconds + clockError

        override fun random() = random.nextDouble()

        override fun signals() = emptyList<String>()

        override fun observeForeground(onChange: (Boolean) -> Unit) {
            onForeground = onChange
            onChange(isInForeground)
        }

        override suspend fun <Value> runBlockingCall(work: () -> Value): Value {
            beforeCall()
            requireAlive()
            val result = runCatching(work)
            afterCall()
            requireAlive()
            return result.getOrThrow()
        }

        override fun read(): String? = if (isStorageReadable) savedState else throw IOException()

        override fun update(change: (String?) -> String?) {
            val text = change(read()) ?: return
            beforeWriting()
            requireAlive()
            savedState = text
        }

        override fun tryLock(name: String): Closeable? {
            requireAlive()
            return Closeable { if (isAlive) locks -= name }.takeIf { locks.add(name) }
        }

        private fun requireAlive() {
            if (!isAlive) throw CancellationException("The process has ended.")
        }
    }
}

internal fun refusal(code: String, action: String, status: Int = 403, retryAfter: String? = null): Reply {
    val headers = mapOf("Hallmark-Error" to code, "Hallmark-Action" to action, "Retry-After" to retryAfter)
    return Reply(status, "", headers::get)
}
