package hallmark.android;

import hallmark.android.internal.Threads;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import kotlin.Unit;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlinx.coroutines.CoroutineStart;
import kotlinx.coroutines.future.FutureKt;

/** Starts suspending methods for Java's callers. This is Java because Kotlin would add a class for each lambda. */
final class Futures {
    private Futures() {}

    static CompletableFuture<Token> token(Hallmark hallmark) {
        return start(next -> hallmark.token(next));
    }

    static CompletableFuture<Map<String, String>> headers(
            Hallmark hallmark, String method, String url, Level level, byte[] bodySha256) {
        return start(next -> hallmark.headers(method, url, level, bodySha256, next));
    }

    static CompletableFuture<Boolean> handle(
            Hallmark hallmark, int status, Map<String, String> sentWith, Function<String, String> header) {
        return start(next -> hallmark.handle(status, sentWith, header, next));
    }

    static CompletableFuture<Signature> sign(Hallmark hallmark, byte[] payload) {
        return start(next -> hallmark.sign(payload, next));
    }

    static CompletableFuture<Map<String, String>> clientAttestationHeaders(
            Hallmark hallmark, String server, String challenge, boolean forceNew) {
        return start(next -> hallmark.clientAttestationHeaders(server, challenge, forceNew, next));
    }

    static CompletableFuture<Unit> forget(Hallmark hallmark) {
        return start(next -> hallmark.forget(next));
    }

    static CompletableFuture<String> diagnosticReport(Hallmark hallmark) {
        return start(next -> hallmark.diagnosticReport(next));
    }

    private static <Value> CompletableFuture<Value> start(Function<Continuation<? super Value>, Object> call) {
        return FutureKt.<Value>future(
                Threads.INSTANCE.getFutures(),
                EmptyCoroutineContext.INSTANCE,
                CoroutineStart.DEFAULT,
                (scope, next) -> call.apply(next));
    }
}
