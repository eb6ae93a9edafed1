package hallmark.testing

import org.json.JSONArray
import org.json.JSONObject
import java.io.File
import java.net.HttpURLConnection
import java.net.URI
import java.nio.file.Files
import java.util.Base64
import java.util.HexFormat
import kotlin.concurrent.thread

const val OAUTH_CLIENT_ID = "example-wallet"

fun temporaryFolder(): File =
    Files.createTempDirectory(File(System.getProperty("java.io.tmpdir")).toPath(), "test").toFile()

/** The real `hallmark serve` on loopback, with a guard named for each level. `$HALLMARK` is its path. */
class TestService(oauthClientId: String? = OAUTH_CLIENT_ID) : AutoCloseable {
    val issuer = Issuer()
    private val key = "an-admin-key-of-at-least-32-characters"
    private val process: Process
    private val privateUrl: String
    val url: String

    init {
        val folder = temporaryFolder()
        File(folder, "root.pem").writeText(issuer.rootPem)
        val guards = listOf("proof", "assertion").joinToString {
            "$it: { level: '$it', body: 'forwarded', accept: ['debug'] }"
        }
        val app = JSONObject().put("id", "android:$PACKAGE_NAME").putOpt("oauth_client_id", oauthClientId)
            .put("signers", JSONArray().put(HexFormat.of().formatHex(appSigner)))
        val builder = ProcessBuilder(System.getenv("HALLMARK"), "serve", "--test-root", "root.pem").directory(folder)
        builder.environment() += mapOf(
            "HALLMARK_APPS" to "[$app]",
            "HALLMARK_GUARDS" to "{ $guards }",
            "HALLMARK_ADMIN_KEY" to key,
            "HALLMARK_LISTEN" to "127.0.0.1:0",
            "HALLMARK_PRIVATE_LISTEN" to "127.0.0.1:0",
            "HALLMARK_REQUESTS_PER_ADDRESS" to "0",
            "HALLMARK_REQUESTS_PER_INSTANCE" to "0",
        )
        process = builder.redirectErrorStream(true).start()
        Runtime.getRuntime().addShutdownHook(Thread(::close))
        val log = process.inputStream.bufferedReader()
        val lines = mutableListOf<String>()
        while (lines.lastOrNull()?.contains("\"started\"") != true) lines += log.readLine() ?: error("It ended: $lines")
        val started = JSONObject(lines.last())
        url = "http://${started.getString("listen")}"
        privateUrl = "http://${started.getString("private_listen")}"
        // A full pipe would block the service.
        thread(isDaemon = true) { runCatching { log.forEachLine {} } }
    }

    override fun close() {
        process.destroy()
        process.waitFor()
    }

    fun call(method: String, path: String, body: String? = null): JSONObject {
        val connection = URI(privateUrl + path).toURL().openConnection() as HttpURLConnection
        connection.requestMethod = method
        connection.setRequestProperty("Authorization", "Bearer $key")
        if (body != null) {
            connection.doOutput = true
            connection.outputStream.use { it.write(body.toByteArray()) }
        }
        val stream = if (connection.responseCode < 400) connection.inputStream else connection.errorStream
        return JSONObject(stream.use { String(it.readBytes()) })
    }

    fun setPolicy(source: String) = check(call("PUT", "/v1/admin/policy?force=true", source).has("version"))

    fun instance(token: String) = call("GET", "/v1/admin/instances/${subject(token)}")

    /** Asks a guard as a backend would, and returns its reply. */
    fun verify(
        guard: String,
        method: String,
        url: String,
        bodyHash: ByteArray,
        header: (String) -> String?,
    ): JSONObject {
        val request = JSONObject().put("method", method).put("url", url)
            .put("body_sha256", Base64.getEncoder().encodeToString(bodyHash))
        for (name in listOf("Token", "Proof", "Assertion")) request.putOpt(name.lowercase(), header("Hallmark-$name"))
        return call("POST", "/v1/verify/$guard", request.toString())
    }
}

fun claims(token: String) = JSONObject(String(Base64.getUrlDecoder().decode(token.split('.')[1])))

fun subject(token: String): String = claims(token).getString("sub")
