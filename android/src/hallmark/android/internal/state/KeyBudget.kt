package hallmark.android.internal.state

import hallmark.android.internal.jsonOf
import hallmark.android.internal.objects
import org.json.JSONObject
import kotlin.math.min

private const val DAY = 86_400.0
private const val ACCOUNTS_REMEMBERED = 100

/** Limits the keys that the app makes in a day. Each account's first key is free. */
internal class KeyBudget(private val charges: MutableList<Charge> = mutableListOf()) {
    class Charge(val account: String, val alias: String, var time: Double, val isFirst: Boolean)

    constructor(json: JSONObject) : this(
        json.objects("charges").mapTo(mutableListOf()) {
            Charge(it.getString("account"), it.getString("alias"), it.getDouble("time"), it.getBoolean("first"))
        },
    )

    fun toJson(): JSONObject = jsonOf(
        "charges" to charges.map {
            jsonOf("account" to it.account, "alias" to it.alias, "time" to it.time, "first" to it.isFirst)
        },
    )

    /** The keys that count against today. */
    fun used(now: Double): List<Charge> {
        // After the clock is set back, a charge lasts one more day at most.
        for (charge in charges) charge.time = min(charge.time, now)
        charges.removeAll { !it.isFirst && now - it.time >= DAY }
        return charges.filter { !it.isFirst }
    }

    /** Charges a key. If the budget is used up, it returns the seconds to wait instead. */
    fun charge(account: String, alias: String, perDay: Int, now: Double): Double? {
        val used = used(now)
        val isFirst = charges.none { it.account == account && it.isFirst }
        if (!isFirst &&
            used.size >= perDay
        ) {
            return used.takeLast(perDay).firstOrNull()?.let { it.time + DAY - now } ?: DAY
        }
        if (isFirst && charges.size - used.size >= ACCOUNTS_REMEMBERED) charges.remove(charges.first { it.isFirst })
        charges += Charge(account, alias, now, isFirst)
        return null
    }

    /** For a key that the Keystore never made. */
    fun refund(alias: String) {
        charges.removeAll { it.alias == alias }
    }
}
