package hallmark.android.internal.state

import hallmark.android.HallmarkException
import hallmark.android.internal.Stage
import hallmark.android.internal.diagnostics.EventLog
import hallmark.android.internal.jsonOf
import hallmark.android.internal.number
import hallmark.android.internal.service.Configuration
import org.json.JSONObject
import java.io.Closeable

private const val FORMAT = 1

/** One text that all of an app's processes share. Every call may throw. */
internal interface Storage {
    /** Null only if the text has never been written. */
    fun read(): String?

    /** Replaces the text as a whole, with no other change in between, unless [change] returns null. */
    fun update(change: (String?) -> String?)

    /** Null if another process or another client holds the lock. The end of a process frees its locks. */
    fun tryLock(name: String): Closeable?
}

/** Everything that the SDK saves for one service. */
internal class State(
    /** From 0 up to 100, drawn once for each installed copy of the app. */
    var rolloutBucket: Double? = null,
    var configuration: Configuration? = null,
    val budget: KeyBudget = KeyBudget(),
    val accounts: MutableMap<String, Account> = mutableMapOf(),
) {
    constructor(json: JSONObject) : this(
        json.number("rollout_bucket"),
        json.optJSONObject("configuration")?.let(::Configuration),
        KeyBudget(json.getJSONObject("budget")),
        json.getJSONObject("accounts").let { saved ->
            saved.keys().asSequence().associateWithTo(mutableMapOf()) { Account(saved.getJSONObject(it)) }
        },
    ) {
        require(json.getInt("format") == FORMAT)
    }

    fun toJson(): JSONObject = jsonOf(
        "format" to FORMAT,
        "rollout_bucket" to rolloutBucket,
        "configuration" to configuration?.toJson(),
        "budget" to budget.toJson(),
        "accounts" to JSONObject(accounts.mapValues { it.value.toJson() }.filterValues { it.length() > 0 }),
    )

    val aliases: Set<String>
        get() = accounts.values.flatMapTo(mutableSetOf()) { account -> account.keys.map { it.alias } }

    fun account(name: String): Account = accounts.getOrPut(name) { Account() }
}

/** Reads the state afresh for each use, because another process may have changed it. */
internal class Store(private val storage: Storage, private val events: EventLog) {
    private var hasReportedDamage = false

    fun load(): State = parse(using { storage.read() })

    fun <Value> update(change: (State) -> Value): Value {
        val results = ArrayList<Value>(1)
        using {
            storage.update { old ->
                val state = parse(old)
                results += change(state)
                state.toJson().toString().takeIf { it != old }
            }
        }
        return results.single()
    }

    fun tryLock(name: String): Closeable? = using { storage.tryLock(name) }

    /** State that is damaged, or in another format, counts as missing. */
    private fun parse(text: String?): State {
        if (text == null) return State()
        return runCatching { State(JSONObject(text)) }.getOrElse {
            if (!hasReportedDamage) fail("The saved state is damaged or in another format, so it is ignored.")
            hasReportedDamage = true
            State()
        }
    }

    private inline fun <Value> using(work: () -> Value): Value = try {
        work()
    } catch (error: Exception) {
        throw fail("The saved state cannot be used (${error.javaClass.simpleName}). The phone may be locked or full.")
    }

    private fun fail(detail: String) =
        events.record(HallmarkException(HallmarkException.STORAGE, Stage.STORAGE, detail))
}
