package io.jrxe.internal.rsocket;

import static java.util.Objects.requireNonNullElse;

import io.jrxe.cma.CmId;
import io.jrxe.internal.DontInline;
import io.jrxe.internal.Internals;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.progress.Progress;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.transport.io.TimerHeap;
import io.jrxe.internal.transport.io.TxScheduler;
import io.jrxe.internal.transport.qp.Qp;
import io.jrxe.verbs.CompletionStatus;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.WorkOpcode;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a byte stream. Nothing here waits. Its state is guarded by the engine lock, which the public methods take,
 * so whichever thread runs the engine handles its completions on the spot.
 *
 * <p>It posts only when the engine gives it a turn. So all that was written since the last turn is one message.
 */
public final class Rsocket {
    /** The owner's side. It is called under the engine lock. */
    public interface Owner {
        /** There may be something to read, or room to write. */
        void onReady();

        /** The owner's own call has left something to send, so {@link Progress#flush} should follow. */
        void onFlushNeeded();
    }

    /** Bounds the time for which one call holds the engine lock. */
    private static final int MAX_COPY_BYTES = 256 << 10;

    /** A connection is checked this many times in a peer timeout. */
    private static final int TICKS_PER_TIMEOUT = 3;

    public final DeviceContext device;
    public final RsocketOptions options;
    public final InetSocketAddress localAddress;
    public final InetSocketAddress remoteAddress;
    /** Completes on some thread of jrxe's, when the connection is over and its id should be closed. */
    public final CompletableFuture<Rsocket> ended = new CompletableFuture<>();

    private final RsocketDevice shared;
    private final Progress progress;
    private final SendWindow output;
    private final ReceiveWindow input;
    private final RsocketQp queuePair;
    private final Qp qp;
    private final Turn turn = new Turn();
    private final KeepAlive keepAlive = new KeepAlive();

    private @Nullable Owner owner;
    private volatile boolean hasBytes;
    private volatile boolean inputEnded;
    private volatile @Nullable String failure;
    private boolean writerWaits;
    private boolean outputShutdown;
    private boolean closed;
    private boolean sentShutdown;
    private boolean sentDisconnect;
    private boolean peerDisconnected;
    private boolean over;
    private int ticksWithoutAck;

    /** Needs no lock. The queue pair goes with the id, and all the rest with the domain. */
    Rsocket(CmId id, ProtectionDomain domain, RsocketOptions options) {
        this.options = options;
        localAddress = id.localAddress();
        remoteAddress = id.remoteAddress();
        shared = RsocketDevice.of(domain.device());
        device = shared.context;
        progress = device.progress;
        output = new SendWindow(options, shared.pages);
        input = new ReceiveWindow(this, options, shared.pages);
        queuePair = new RsocketQp(shared, domain, id, output, input);
        qp = queuePair.qp;
        ResourceNode node = Internals.of(id.queuePair(), ResourceNode.class);
        node.run(() -> {
            qp.completionHandler = this::onCompletion;
            qp.peerTimeoutNs = options.peerTimeoutNs();
            var unused = new ResourceNode("the rsocket", this::onQueuePairClosed, node);
        });
    }

    /** Also takes up a change of the options. */
    public void setOwner(@Nullable Owner next) {
        progress.run(() -> {
            owner = next;
            keepAlive.set();
        });
    }

    /** Needs no lock. */
    public boolean hasBytes() {
        return hasBytes;
    }

    /** Whether nothing more will arrive. Ask before {@link #hasBytes}. Needs no lock. */
    public boolean isInputEnded() {
        return inputEnded;
    }

    /** Why the connection broke, or null. Needs no lock. */
    public @Nullable IOException failure() {
        String cause = failure;
        return cause == null ? null : new SocketException(cause);
    }

    /** Moves what there is, as far as it fits, and returns how many bytes that was. */
    @DontInline
    public int read(ByteBuf target) {
        progress.enter();
        try {
            int length = input.read(target);
            hasBytes = input.unread() > 0;
            if (input.hasOffer()) {
                sendSoon();
            }
            return length;
        } finally {
            progress.exit();
        }
    }

    /**
     * Copies readable bytes, without moving the reader index, and returns how many. After 0 the owner is told when
     * there is room.
     */
    @DontInline
    public int write(ByteBuf source) throws IOException {
        progress.enter();
        try {
            if (over || peerDisconnected) {
                throw new SocketException(
                        requireNonNullElse(failure, "Broken pipe: the peer has closed the connection"));
            }
            int length = Math.min(Math.min(source.readableBytes(), MAX_COPY_BYTES), room());
            writerWaits = length == 0;
            if (length > 0) {
                output.append(source, length);
                sendSoon();
            }
            return length;
        } finally {
            progress.exit();
        }
    }

    /** What is unread, and what arrives later, is dropped. */
    public void shutdownInput() {
        progress.run(() -> {
            discardInput();
            sendSoon();
        });
    }

    public void shutdownOutput() {
        progress.run(() -> {
            outputShutdown = true;
            sendSoon();
        });
    }

    /** What was written still goes to the peer, and DISCONNECT after it. */
    public void close() {
        progress.run(() -> {
            if (!closed && !over && !peerDisconnected) {
                shared.countClosing(1);
            }
            ticksWithoutAck = 0;
            closed = true;
            owner = null;
            discardInput();
            sendNow();
        });
    }

    /** Ends the connection without DISCONNECT, which the peer takes for a reset. What was written is sent once. */
    public void reset() {
        progress.run(() -> {
            owner = null;
            discardInput();
            sendNow();
            end(null);
        });
    }

    byte[] describe() {
        return progress.call(queuePair::describe).toBytes();
    }

    /** The connection is up. */
    void start(ConnectionData peer) {
        progress.run(() -> {
            queuePair.start(peer);
            keepAlive.set();
            if (hasMessage()) {
                sendNow();
            }
        });
    }

    /** The connection manager says that the peer has gone. Every completion before that has been handled. */
    void onDisconnected() {
        progress.run(() -> end("Connection reset by peer"));
    }

    // The rest is called under the engine lock.

    boolean hasEnded() {
        return over;
    }

    void onInput() {
        if (!hasBytes) {
            hasBytes = true;
            notifyOwner();
        }
    }

    void onViolation(String what) {
        end("Connection reset: the peer broke the rsocket protocol: " + what);
    }

    @DontInline
    private void onCompletion(Cqe entry) {
        try {
            if (over) {
                return;
            } else if (entry.status != CompletionStatus.SUCCESS) {
                boolean silent = entry.status == CompletionStatus.RETRY_EXCEEDED;
                end((silent ? "Connection timed out: " : "Connection reset: ") + entry.cause);
            } else if (entry.opcode == WorkOpcode.WRITE) {
                onAcknowledged(entry.id);
            } else if (entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE) {
                onMessage(entry.immediateOrKey, entry.length);
            } else {
                onViolation("it sent a SEND");
            }
            if (hasMessage()) {
                qp.io.txScheduler.schedule(turn);
            }
            if (writerWaits && room() > 0) {
                writerWaits = false;
                notifyOwner();
            }
        } catch (ProtocolException e) {
            onViolation(String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            turn.abort(e);
        }
    }

    private void onAcknowledged(long id) {
        queuePair.onSent();
        if (id == RsocketQp.DISCONNECT_ID) {
            end(null);
        } else if (id != RsocketQp.CONTROL_ID) {
            output.onAcknowledged((int) id);
            ticksWithoutAck = 0;
        }
    }

    private void onMessage(int immediate, long length) throws ProtocolException {
        int type = Immediate.type(immediate);
        if (type == Immediate.DATA) {
            input.onData(immediate, length);
            if (length > qp.mtu) {
                qp.io.txScheduler.expediteAcks(); // the peer's window may be waiting, and no reply is near
            }
        } else if (type == Immediate.CREDIT) {
            output.onCredit(immediate, length);
        } else if (immediate == Immediate.SHUTDOWN || immediate == Immediate.DISCONNECT) {
            input.onEnd();
            inputEnded = true;
            if (immediate == Immediate.DISCONNECT) {
                onPeerDisconnect();
            }
            notifyOwner();
        } else if (type != Immediate.IOMAP) {
            throw new ProtocolException(String.format("it sent the unknown message %#010x", immediate));
        }
    }

    /** The queue pair stays until the peer's DREQ, in case our ACK is lost. */
    private void onPeerDisconnect() {
        if (peerDisconnected) {
            return;
        } else if (closed) {
            shared.countClosing(-1);
        }
        peerDisconnected = true;
        ticksWithoutAck = 0;
    }

    private int room() {
        return closed ? 0 : output.room(qp.congestionWindow());
    }

    private boolean hasMessage() {
        return canPost() && (output.hasMessage() || input.hasOffer() || input.owesCredit() || endIsDue());
    }

    private boolean canPost() {
        return queuePair.hasRoom() && !over && !sentDisconnect && !peerDisconnected;
    }

    private boolean endIsDue() {
        return (closed || (outputShutdown && !sentShutdown)) && output.unposted() == 0;
    }

    /** The second of two half-closes is a DISCONNECT. */
    private void postEnd() {
        sentShutdown = true;
        sentDisconnect = closed || inputEnded;
        queuePair.postControl(sentDisconnect ? Immediate.DISCONNECT : Immediate.SHUTDOWN);
    }

    /** With the next flush of the owner, if there is one. */
    private void sendSoon() {
        if (owner == null) {
            sendNow();
            return;
        }
        qp.io.txScheduler.schedule(turn);
        owner.onFlushNeeded();
    }

    private void sendNow() {
        if (!over) {
            qp.io.txScheduler.schedule(turn);
            progress.engine.sendHeld();
        }
    }

    private void discardInput() {
        input.discardFromNowOn();
        hasBytes = false;
    }

    private void notifyOwner() {
        if (owner != null) {
            owner.onReady();
        }
    }

    /** After either side's DISCONNECT nothing is a failure: Linux stops acknowledging well before its DREQ. */
    private void end(@Nullable String cause) {
        if (over) {
            return;
        }
        over = true;
        if (closed && !peerDisconnected) {
            shared.countClosing(-1);
        }
        failure = peerDisconnected || sentDisconnect ? null : cause;
        inputEnded = true;
        qp.io.timers.cancel(keepAlive);
        notifyOwner();
        progress.defer(() -> ended.complete(this));
    }

    /** It comes just before the queue pair's own end, which sends what is held. So the pages go after that. */
    private void onQueuePairClosed() {
        end("Connection reset: its device or connection manager was closed");
        progress.defer(() -> progress.run(output::free));
    }

    private final class Turn extends TxScheduler.Sender {
        @Override
        @DontInline
        public boolean takeTurn() {
            qp.peerTimeoutNs = options.peerTimeoutNs();
            while (hasMessage()) {
                if (input.hasOffer() || input.owesCredit()) {
                    queuePair.postCredit();
                } else if (output.hasMessage()) {
                    queuePair.postData();
                } else {
                    postEnd();
                }
            }
            return false;
        }

        @Override
        public void abort(Throwable thrown) {
            end("Connection reset: it failed inside the device: " + thrown);
        }
    }

    /** Sends the keepalives, and gives up a close that gets nowhere. */
    private final class KeepAlive extends TimerHeap.Entry {
        KeepAlive() {
            super(turn::abort);
        }

        void set() {
            if (!over) {
                qp.peerTimeoutNs = options.peerTimeoutNs();
                qp.io.timers.setRoughly(this, qp.io.host.nanoTime() + qp.peerTimeoutNs / TICKS_PER_TIMEOUT);
            }
        }

        @Override
        public void expire() {
            if (++ticksWithoutAck > TICKS_PER_TIMEOUT && (closed || peerDisconnected)) {
                end(null);
            } else if (!closed && canPost() && queuePair.isIdle()) {
                queuePair.postKeepAlive();
            }
            set();
        }
    }
}
