package io.jrxe.internal.channel;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.jrxe.internal.rsocket.Rsocket;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Holds the last step of a close or a half-close back until the peer has everything: for {@code SO_LINGER}, and while the
 * rsocket drains. It runs on the event loop, and takes one step.
 */
public final class Linger implements Executor {
    private final Rsocket rsocket;
    private final StreamWriter writer;
    private final EventLoop loop;
    private final int seconds;
    private final CompletableFuture<Boolean> delivered;
    private @Nullable Runnable lastStep;
    private @Nullable Future<?> timer;

    /** The output has been ended. Unless {@code seconds} is above 0, only the peer timeout limits the wait. */
    public Linger(Rsocket rsocket, StreamWriter writer, EventLoop loop, int seconds) {
        this.rsocket = rsocket;
        this.writer = writer;
        this.loop = loop;
        this.seconds = seconds;
        delivered = rsocket.whenDelivered();
    }

    @Override
    public void execute(Runnable step) {
        lastStep = step;
        var unused = delivered.thenRunAsync(this::end, loop);
        if (seconds > 0) {
            timer = loop.schedule(() -> {}, seconds, SECONDS).addListener(firedOrLoopEnds -> end());
        }
    }

    /** A program that exits may wait for its loops alone, and not for each close. */
    public void onLoopShutdown() {
        if (rsocket.isDraining()) {
            delivered.join();
        }
        end();
    }

    /** In the last step. Unless the rsocket drains, what is missing is still on its way. */
    public @Nullable IOException failure() {
        return rsocket.isDraining() && !delivered.getNow(false)
                ? new SocketException("The peer did not acknowledge all that was written, and "
                        + "the JVM is exiting or the stack is closing")
                : null;
    }

    private void end() {
        Runnable step = lastStep;
        lastStep = null;
        if (step != null) {
            if (timer != null) {
                timer.cancel(false);
            }
            if (delivered.getNow(false)) {
                writer.onDelivered();
            }
            step.run();
        }
    }
}
