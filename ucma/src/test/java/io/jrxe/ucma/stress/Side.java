package io.jrxe.ucma.stress;

import io.jrxe.ucma.Endpoint;
import io.jrxe.ucma.EndpointOptions;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One end of a connection.
 *
 * @param reckless whether its callers give up requests even though that may end the connection
 * @param mayEnd shared by both ends, and set before anything is done that excuses the connection's end
 */
record Side(Endpoint endpoint, Side.Kind kind, boolean reckless, AtomicBoolean mayEnd) {
    enum Receives {
        BUFFERED,
        SHARED,
        POSTED
    }

    enum Callbacks {
        DEFAULT,
        DIRECT,
        POOL
    }

    record Kind(Receives receives, int receiveDepth, int sendDepth, Callbacks callbacks, boolean keeps) {
        static Kind random(SplittableRandom random) {
            return new Kind(
                    List.of(Receives.values()).get(random.nextInt(3)),
                    1 << random.nextInt(4),
                    1 << (2 * random.nextInt(4)),
                    random.nextBoolean()
                            ? Callbacks.DEFAULT
                            : List.of(Callbacks.DIRECT, Callbacks.POOL).get(random.nextInt(2)),
                    random.nextBoolean());
        }

        EndpointOptions.Builder options(Executor pool) {
            EndpointOptions.Builder options =
                    EndpointOptions.builder().sendDepth(sendDepth).keepConnectionOnCancel(keeps);
            if (callbacks != Callbacks.DEFAULT) {
                options.executor(callbacks == Callbacks.POOL ? pool : Runnable::run);
            }
            return switch (receives) {
                case BUFFERED -> options.receiveBuffers(receiveDepth, Payload.MAX_BYTES);
                case SHARED -> options.sharedReceiveBuffers(receiveDepth, Payload.MAX_BYTES);
                case POSTED -> options.ownReceives(receiveDepth);
            };
        }
    }
}
