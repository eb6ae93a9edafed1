package hallmark.android

import hallmark.testing.TestService
import java.util.concurrent.Callable
import java.util.concurrent.Executors
import kotlin.system.exitProcess
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Phones share only the service, so each runs in a virtual time of its own, and a seed gives the same result. */
internal class Simulation(service: TestService, size: Int, seed: Long, sabotage: Sabotage = Sabotage.NONE) {
    private class Outcome(install: SimulatedInstall) {
        val counts = install.counts
        val isCapable = install.isCapable
        val minutesToToken = install.minutesToToken
        val keysLost = install.keysLost
        val mostKeysInADay = install.mostKeysInADay
    }

    private val outcomes = Executors.newFixedThreadPool(8).let { pool ->
        val tasks =
            List(size) {
                Callable { Outcome(SimulatedInstall(service, seed * 1_000_000 + it, sabotage).apply { run() }) }
            }
        pool.invokeAll(tasks).also { pool.shutdown() }.map { it.get() }
    }
    private val waits = outcomes.filter { it.isCapable }.map { it.minutesToToken }
    private val keysLost = outcomes.sumOf { it.keysLost }
    private val mostKeysInADay = outcomes.maxOf { it.mostKeysInADay }

    val counts = outcomes.flatMap {
        it.counts.entries
    }.groupBy({ it.key }, { it.value }).mapValues { it.value.sum() }.toSortedMap()

    val brokenPromises = listOfNotNull(
        "locked out".takeIf { null in waits },
        "key lost".takeIf { keysLost > 0 },
        "over budget".takeIf { mostKeysInADay > 3 },
    )

    override fun toString() = """
        Capable phones that got in: ${waits.count {
        it != null
    }} of ${waits.size}; ${waits.count { it == 0 }} at their first request.
        The longest wait: ${waits.maxOf {
        it ?: 0
    }} minutes. Keys lost to passing faults: $keysLost. Most keys in a day: $mostKeysInADay.
        $counts
    """.trimIndent()

    companion object {
        /** The arguments are the number of phones, and the seeds. */
        @JvmStatic
        fun main(arguments: Array<String>) {
            val broken = arguments.drop(1).flatMap { seed ->
                val run = TestService().use { Simulation(it, arguments[0].toInt(), seed.toLong()) }
                println("Seed $seed\n$run")
                run.brokenPromises
            }
            if (broken.isNotEmpty()) println("Broken promises: $broken")
            exitProcess(if (broken.isEmpty()) 0 else 1)
        }
    }
}

internal class SimulationTest : SdkTest() {
    @Test
    fun aSmallFleetKeepsEveryPromise() {
        val run = Simulation(service, size = 60, seed = 1)
        assertEquals(emptyList(), run.brokenPromises, "$run")
        assertTrue(run.counts.size >= 16, "$run")
    }

    @Test
    fun eachPromiseCanBeSeenToBreak() {
        val promises = mapOf(
            Sabotage.NEVER_RECOVER to "locked out",
            Sabotage.LOSE_STATE to "key lost",
            Sabotage.IGNORE_BUDGET to "over budget",
        )
        for ((sabotage, promise) in promises) {
            assertTrue(
                promise in Simulation(service, 2, 1, sabotage).brokenPromises,
                promise,
            )
        }
    }
}
