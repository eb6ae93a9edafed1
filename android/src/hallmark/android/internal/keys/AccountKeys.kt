package hallmark.android.internal.keys

import hallmark.android.HallmarkException
import hallmark.android.internal.Advice
import hallmark.android.internal.Client
import hallmark.android.internal.orNull
import hallmark.android.internal.shortHash
import hallmark.android.internal.state.Account
import hallmark.android.internal.state.Key

/** One account's saved keys, and their health. */
internal class AccountKeys(private val client: Client, val account: String?) {
    /** The account's name in the saved state, which holds no user's ID once the key is enrolled. */
    val name: String = account?.let(::shortHash) ?: "default"

    /** The aliases with no failure since their last signature. This saves a read of the state after each one. */
    private val healthy = HashSet<String>()

    fun load(): Account = client.store.load().account(name)

    fun <Value> update(change: (Account) -> Value): Value = client.store.update { change(it.account(name)) }

    /** Changes the saved copy of a key. Returns null if that is gone, or cannot be saved. */
    fun <Value> updateKey(alias: String, change: (Key) -> Value): Value? = orNull {
        update { saved -> saved.keys.find { it.alias == alias }?.let(change) }
    }

    fun signer(alias: String, point: ByteArray): Signer = Signer(point) { message ->
        val signature = client.keystore.sign(alias, message)
        if (healthy.add(alias)) updateKey(alias) { it.health.recordSignature() }
        signature
    }

    /** Records a failure, and returns whether the key should now be replaced. */
    fun shouldReplace(alias: String, error: HallmarkException): Boolean = when (error.advice) {
        Advice.DEAD_KEY -> true

        Advice.REATTEST -> updateKey(alias) { it.health.recordReattest(error.retrySeconds, client.now) } ?: false

        Advice.SUSPECT_KEY -> {
            healthy.remove(alias)
            updateKey(alias) { it.health.recordFailure(client.now) } ?: false
        }

        else -> false
    }
}
