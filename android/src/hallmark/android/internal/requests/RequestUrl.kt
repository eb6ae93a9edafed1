package hallmark.android.internal.requests

/**
 * A URL's parts, as they were written. `java.net.URI` refuses characters that HTTP stacks send, and `java.net.URL`
 * disagrees with them about the host of some odd URLs. So only a plain host is accepted here, with no user before it.
 */
internal class RequestUrl private constructor(
    private val origin: String,
    val scheme: String,
    val host: String,
    private val path: String,
    val query: String?,
) {
    val withoutQuery: String get() = origin + path.ifEmpty { "/" }

    override fun toString(): String = withoutQuery + query?.let { "?$it" }.orEmpty()

    fun canonical(): String {
        val kept = ArrayList<String>()
        var endsInSlash = true
        for (segment in path.split('/').drop(1)) {
            val decoded = segment.replace("%2e", ".", ignoreCase = true)
            endsInSlash = decoded in listOf("", ".", "..")
            if (decoded == "..") kept.removeLastOrNull()
            if (!endsInSlash) kept += segment
        }
        val cleanPath = kept.joinToString("") { "/$it" } + if (endsInSlash) "/" else ""
        return RequestUrl(origin, scheme, host, cleanPath, query?.replace(";", "%3B")?.replace("'", "%27")).toString()
    }

    companion object {
        private val form =
            Regex(
                """(([A-Za-z]+)://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]+)?)(/[^?#]*)?(?:\?([^#]*))?(?:#.*)?""",
            )

        fun parse(text: String): RequestUrl? {
            val match = form.matchEntire(text) ?: return null
            val (origin, scheme, host, path) = match.destructured
            return RequestUrl(origin, scheme.lowercase(), host.lowercase(), path, match.groups[5]?.value)
        }
    }
}

/** The only hosts that get evidence. Plain HTTP is allowed only if the service's own URL has it, as in development. */
internal class ProtectedHosts(hosts: List<String>, allowsPlainHttp: Boolean) {
    private val schemes = listOf("https", "wss") + if (allowsPlainHttp) listOf("http", "ws") else emptyList()

    /** A host may be written as a URL or with a port. Only its name counts. */
    private val patterns = hosts.map { written ->
        val authority = written.trim().substringAfter("://")
        val wildcard = if (authority.startsWith("*.")) "*." else ""
        val url = RequestUrl.parse("https://" + authority.removePrefix(wildcard))
        wildcard +
            requireNotNull(url) { "A protected host must look like api.example.com or *.example.com, in ASCII." }.host
    }

    fun contains(url: RequestUrl?): Boolean {
        if (url == null || url.scheme !in schemes) return false
        return patterns.any { if (it.startsWith("*.")) url.host.endsWith(it.drop(1)) else url.host == it }
    }
}
