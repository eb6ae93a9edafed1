package hallmark.android.internal.state

import java.io.Closeable
import java.io.File
import java.io.FileOutputStream
import java.io.IOException
import java.io.RandomAccessFile
import java.nio.file.Files
import java.nio.file.NoSuchFileException
import java.nio.file.StandardCopyOption
import java.util.concurrent.ConcurrentHashMap

/** Closing any descriptor of a file frees the whole process's lock on it, so a held file is not opened again. */
private val held: MutableSet<String> = ConcurrentHashMap.newKeySet()

internal class FileStorage(findFolder: () -> File) : Storage {
    private val folder: File by lazy(findFolder)

    override fun read(): String? = try {
        String(Files.readAllBytes(File(folder, "state.json").toPath()))
    } catch (_: NoSuchFileException) {
        // Before the phone is first unlocked, the folder looks empty. Only a write tells that from a first launch.
        Files.createDirectories(folder.toPath())
        File(folder, "state.lock").createNewFile()
        null
    }

    override fun update(change: (String?) -> String?) {
        lockState().use {
            val text = change(read()) ?: return
            val draft = File(folder, "state.new")
            FileOutputStream(draft).use { stream ->
                stream.write(text.toByteArray())
                stream.fd.sync()
            }
            Files.move(draft.toPath(), File(folder, "state.json").toPath(), StandardCopyOption.ATOMIC_MOVE)
        }
    }

    override fun tryLock(name: String): Closeable? {
        Files.createDirectories(folder.toPath())
        val path = File(folder, "$name.lock").canonicalPath
        if (!held.add(path)) return null
        var file: RandomAccessFile? = null
        val release = Closeable {
            runCatching { file?.close() }
            held.remove(path)
        }
        var isLocked = false
        try {
            file = RandomAccessFile(path, "rw")
            isLocked = file.channel.tryLock() != null
        } finally {
            if (!isLocked) release.close()
        }
        return release.takeIf { isLocked }
    }

    /** A holder needs only milliseconds, unless Android has frozen it. */
    private fun lockState(): Closeable {
        repeat(200) {
            tryLock("state")?.let { return it }
            Thread.sleep(10)
        }
        throw IOException("Another process holds the lock.")
    }
}
