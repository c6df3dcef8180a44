package io.jrxe.internal.rsocket;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.cma.CmCounter;
import io.jrxe.internal.DontInline;
import io.jrxe.internal.cma.Drain;
import io.jrxe.internal.connection.Connection;
import io.jrxe.internal.connection.KeepAlive;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.queue.Cqe;
import io.jrxe.internal.queue.PagePool;
import io.jrxe.internal.queue.QpOwner;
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
 * One end of a byte stream. Nothing here waits. Its state is guarded by the lane lock, which the public methods take
 * unless they say otherwise, so whichever thread runs the engine handles its completions on the spot.
 *
 * <p>It posts only when the engine gives it a turn. So all that was written since the last turn is one message.
 */
public final class Rsocket implements QpOwner, Drain.Drained {
    /** The owner's side. It is called under the lane lock. */
    public interface Owner {
        /** There may be something to read, or room to write. */
        void onReady();

        /** The owner's own call has left something to send, so {@link Lane#endTurn} should follow. */
        void onFlushNeeded();
    }

    /** Bounds the time for which a writer holds the lane lock. */
    public static final int MAX_COPY_BYTES = 256 << 10;

    /** How far the last bytes of a stream may go beyond the peer's offers: as far as TCP's largest send buffer. */
    private static final int MAX_OVERFLOW_BYTES = 4 << 20;

    /** A connection is checked this many times in a peer timeout. */
    private static final int TICKS_PER_TIMEOUT = 3;
    /** Linux resends its DISCONNECT every 537 ms, for ever, and its close waits for our ACK. This meets two copies. */
    private static final long LAST_ACK_NS = MILLISECONDS.toNanos(1200);

    public final DeviceContext device;
    public final Lane lane;
    public final RsocketInput reader;
    public final RsocketOptions options;
    public final InetSocketAddress localAddress;
    public final InetSocketAddress remoteAddress;
    /** Completes on some thread of jrxe's, when the connection is over and its id should be closed. */
    public final CompletableFuture<Rsocket> ended = new CompletableFuture<>();

    private final Connection connection;
    private final Drain drain;
    private final RsocketDevice shared;
    private final PagePool pages;
    private final SendWindow output;
    private final OutputEnd outputEnd;
    private final ReceiveWindow input;
    private final RsocketQp queuePair;
    private final InnerQp qp;
    private final KeepAlive keepAlive;

    private @Nullable Owner owner;

    private volatile boolean inputEnded;
    private volatile boolean hasFailed;
    private volatile boolean endedBeforeDrain;
    private volatile String endCause = "Broken pipe: the peer has closed the connection";
    private boolean writerWaits;
    private boolean peerDisconnected;
    private boolean over;
    private int overflowBytes;
    private int ticksWithoutProgress;
    private long unacknowledgedPsn;

    /** Needs no lock. The queue pair goes with the id, and all the rest with the domain. */
    Rsocket(Connection connection, ProtectionDomain domain, RsocketOptions options) {
        this.options = options;
        this.connection = connection;
        drain = connection.drain();
        localAddress = connection.id.localAddress();
        remoteAddress = connection.id.remoteAddress();
        shared = RsocketDevice.of(domain.device());
        device = shared.context;
        lane = connection.lane();
        pages = device.pages(lane);
        output = new SendWindow(options, pages);
        outputEnd = new OutputEnd(output, lane::defer);
        input = new ReceiveWindow(this, options, pages, device.rxe.receiveBudget);
        reader = new RsocketInput(lane, input, this::sendSoon);
        queuePair = new RsocketQp(connection, domain, output, input);
        qp = queuePair.qp;
        keepAlive = new KeepAlive(qp, () -> options.peerTimeoutNs() / TICKS_PER_TIMEOUT, this::onTick);
        lane.run(() -> {
            qp.setOwner(this);
            drain.add(this);
        });
    }

    /** Also takes up a change of the options. */
    public void setOwner(@Nullable Owner next) {
        lane.run(() -> {
            owner = next;
            keepAlive.set();
        });
    }

    /** Whether nothing more will arrive. Ask before {@link RsocketInput#hasBytes}. Needs no lock. */
    public boolean isInputEnded() {
        return inputEnded;
    }

    /** Why bytes are missing in either direction, or null. It may come after a clean end of the input. Needs no lock. */
    public @Nullable IOException failure() {
        return hasFailed ? new SocketException(endCause) : null;
    }

    /** Whether there is a {@link #failure}. Needs no lock. */
    public boolean hasFailed() {
        return hasFailed;
    }

    /**
     * Whether the JVM is exiting or the stack is closing, so that only what the peer has acknowledged is safe. Ask after a
     * write or a close: if it is not so by then, the {@link Drain} will wait for that one. Needs no lock.
     */
    public boolean isDraining() {
        return drain.hasBegun() && !endedBeforeDrain;
    }

    /**
     * How many of the latest bytes must not be reported as written yet: from the first lent one on, or while it drains
     * all that are unacknowledged.
     */
    public long unsettled() {
        return lane.call(() -> isDraining() ? output.unacknowledged() : output.fromFirstLoan());
    }

    /** Copies what was lent, so that its writes need not wait. */
    public void copyLoans() {
        lane.run(() -> output.endLoans(true));
    }

    /** What a write would throw, once no more can be acknowledged. Until then null. */
    public @Nullable IOException writeFailureIfOver() {
        return lane.<@Nullable IOException>call(() -> over ? writeFailure() : null);
    }

    /**
     * Completes with true when the peer has all that was written so far, and any end that was asked for. It is false once the
     * connection is over, or the peer has made no progress for its timeout.
     */
    public CompletableFuture<Boolean> whenDelivered() {
        return lane.call(() -> {
            CompletableFuture<Boolean> delivered = outputEnd.addWaiter(!over);
            outputEnd.settle(over);
            return delivered;
        });
    }

    /** After the peer's DISCONNECT, only its DREQ shows that our ACK has arrived. */
    @Override
    public CompletableFuture<?> whenDrained() {
        return whenDelivered().thenCompose(delivered -> {
            CompletableFuture<Rsocket> drained = ended.copy();
            if (lane.call(() -> peerDisconnected)) {
                var unused = device.rxe.scheduler.schedule(LAST_ACK_NS, () -> drained.complete(this));
            } else {
                drained.complete(this);
            }
            return drained;
        });
    }

    /**
     * Under the lane lock: copies the readable bytes from an offset on, without moving the reader index, and returns
     * how many. After 0 the owner is told when there is room.
     *
     * @param last the output is about to end, so these may go beyond the peer's offers. They arrive only if the peer reads
     */
    @DontInline
    public int write(ByteBuf source, int offset, boolean last) throws IOException {
        if (over || peerDisconnected) {
            throw writeFailure();
        }
        int wanted = Math.min(source.readableBytes() - offset, MAX_COPY_BYTES);
        int length = Math.min(wanted, room());
        if (length == 0 && last) {
            length = shared.takeOverflow(Math.min(wanted, MAX_OVERFLOW_BYTES - overflowBytes));
            overflowBytes += length;
        }
        writerWaits = length == 0;
        if (length > 0) {
            output.append(source, offset, length);
            sendSoon();
        }
        return length;
    }

    /**
     * Like {@link #write}, under the lane lock, but without a copy: the buffer must stay as it is while its bytes are
     * {@link #unsettled}. Returns 0 if there is no room, or a copy is better.
     */
    public int lend(ByteBuf source, int offset) {
        int length = over || peerDisconnected || !SendWindow.isWorthLending(source, qp.minRttNs())
                ? 0
                : output.lend(source, offset, room());
        if (length > 0) {
            sendSoon();
        }
        return length;
    }

    /** Bytes are missing after those written so far. Once the peer has those, the connection is reset. */
    public void cut(String why) {
        lane.run(() -> {
            if (!over && !peerDisconnected && !outputEnd.isCut()) {
                endCause = "Connection reset: " + why;
                outputEnd.cut();
                sendSoon();
                resetIfCut();
            }
        });
    }

    /** What arrives later is dropped. */
    public void shutdownInput() {
        lane.run(() -> {
            input.discardLaterBytes();
            sendSoon();
        });
    }

    public void shutdownOutput() {
        lane.run(() -> {
            output.endLoans(true);
            outputEnd.shutdown();
            sendSoon();
        });
    }

    /** What was written still goes to the peer, and DISCONNECT after it. */
    public void close() {
        lane.run(() -> {
            output.endLoans(true);
            outputEnd.close();
            owner = null;
            reader.discard();
            sendNow();
        });
    }

    /** Ends the connection without DISCONNECT, which the peer takes for a reset. What was written is sent once. */
    public void reset() {
        lane.run(() -> {
            owner = null;
            reader.discard();
            sendNow();
            end(null, null);
        });
    }

    byte[] describe() {
        return lane.call(queuePair::describe).toBytes();
    }

    /** The connection is up. */
    void start(ConnectionData peer) {
        lane.run(() -> {
            queuePair.start(peer);
            // Linux takes a DREQ for the clean end of a stream, even without DISCONNECT.
            connection.setRejectsAtClose(peer.knowsIomaps() && !peerDisconnected);
            keepAlive.set();
            if (hasMessage()) {
                sendNow();
            }
        });
    }

    /**
     * The connection manager says that the peer has gone. Every completion before that has been handled. When two SHUTDOWNs
     * cross, Linux sends no DISCONNECT.
     */
    void onDisconnected() {
        lane.run(() -> {
            if (!over && inputEnded && outputEnd.isPosted()) {
                onPeerDisconnect();
            }
            end("Connection reset by peer", CmCounter.LOST_RESET);
        });
    }

    // The rest is called under the lane lock.

    boolean hasEnded() {
        return over;
    }

    void onInput() {
        if (reader.onBytes()) {
            notifyOwner();
        }
    }

    void onViolation(String what) {
        end("Connection reset: the peer broke the rsocket protocol: " + what, CmCounter.LOST_ERROR);
    }

    @Override
    @DontInline
    public void takeTurn() {
        while (hasMessage()) {
            if (input.hasOffer() || input.owesCredit()) {
                queuePair.postCredit();
            } else if (output.hasMessage()) {
                queuePair.postData();
            } else {
                queuePair.postEnd(outputEnd.post(inputEnded));
            }
        }
    }

    @Override
    public void onFailure(String cause) {
        end("Connection reset: " + cause, CmCounter.LOST_ERROR);
    }

    @Override
    public void onPeerLost(String cause) {
        end("Connection reset: " + cause, CmCounter.LOST_RESET);
    }

    @Override
    public void onClosed() {
        end("Connection reset: its device or connection manager was closed", null);
        output.free();
        pages.shrink();
    }

    @Override
    public long peerTimeoutNs() {
        return options.peerTimeoutNs();
    }

    @Override
    public String peerTimeoutOption() {
        return "RdmaChannelOption.PEER_TIMEOUT_MILLIS";
    }

    @Override
    public ReceivePolicy receivePolicy() {
        return ReceivePolicy.REUSED;
    }

    @Override
    @DontInline
    public void onCompletion(Cqe entry) {
        try {
            if (over) {
                return;
            } else if (entry.status != CompletionStatus.SUCCESS) {
                boolean silent = entry.status == CompletionStatus.RETRY_EXCEEDED;
                end(
                        (silent ? "Connection timed out: " : "Connection reset: ") + entry.cause,
                        silent ? CmCounter.LOST_TIMEOUT : CmCounter.LOST_ERROR);
            } else if (entry.opcode == WorkOpcode.WRITE) {
                onAcknowledged(entry.id);
            } else if (entry.opcode == WorkOpcode.RECEIVE_WRITE_IMMEDIATE) {
                onMessage(entry.immediateOrKey, entry.length);
            } else {
                onViolation("it sent a SEND");
            }
            if (hasMessage()) {
                qp.requestTurn();
            }
            if (writerWaits && room() > 0) {
                writerWaits = false;
                notifyOwner();
            }
        } catch (ProtocolException e) {
            onViolation(String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            onFailure("it failed inside the device: " + e);
        }
    }

    private void onAcknowledged(long message) {
        queuePair.onSent();
        if (message > 0) {
            boolean hadLoans = output.fromFirstLoan() > 0;
            output.onAcknowledged((int) message);
            onProgress();
            outputEnd.settle(false);
            resetIfCut();
            if (hadLoans || isDraining()) {
                notifyOwner();
            }
        } else if (message != RsocketQp.CONTROL_ID) {
            onEndKnownToPeer();
            if (message == RsocketQp.DISCONNECT_ID) {
                end(null, null);
            }
        }
    }

    private void onEndKnownToPeer() {
        connection.setRejectsAtClose(false);
        outputEnd.onKnownToPeer();
        outputEnd.settle(false);
        giveOverflowBack();
    }

    private void resetIfCut() {
        if (outputEnd.isCut() && output.unacknowledged() == 0) {
            end(endCause, CmCounter.LOST_ERROR);
        }
    }

    private void giveOverflowBack() {
        shared.giveOverflow(overflowBytes);
        overflowBytes = 0;
    }

    private IOException writeFailure() {
        return new SocketException(endCause);
    }

    private void onMessage(int immediate, long length) throws ProtocolException {
        int type = Immediate.type(immediate);
        if (type == Immediate.DATA) {
            input.onData(immediate, length);
            if (length > qp.mtu()) {
                qp.expediteAcks(); // the peer's window may be waiting, and no reply is near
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
        if (!peerDisconnected) {
            peerDisconnected = true;
            onProgress();
            onEndKnownToPeer();
        }
    }

    private int room() {
        return output.room(qp.congestionWindow());
    }

    private boolean hasMessage() {
        return canPost() && (output.hasMessage() || input.hasOffer() || input.owesCredit() || outputEnd.isDue());
    }

    private boolean canPost() {
        return queuePair.hasRoom() && !over && !outputEnd.hasPostedDisconnect() && !peerDisconnected;
    }

    /** With the next flush of the owner, if there is one. */
    private void sendSoon() {
        if (owner == null) {
            sendNow();
            return;
        }
        qp.requestTurn();
        owner.onFlushNeeded();
    }

    private void sendNow() {
        if (!over) {
            qp.requestTurn();
            lane.flush();
        }
    }

    private void notifyOwner() {
        if (owner != null) {
            owner.onReady();
        }
    }

    /** Gives up on a peer that answers but takes nothing. The queue pair gives up on a silent one. */
    private boolean onTick() {
        boolean ending = outputEnd.isClosed() || outputEnd.isCut() || peerDisconnected;
        // On a slow link one message may take longer than the timeout, so any acknowledged packet of it counts.
        boolean hasNewAck = qp.unacknowledgedPsn() != unacknowledgedPsn && output.hasBytesInFlight();
        if (!(ending || outputEnd.hasWaiters()) || hasNewAck) {
            onProgress();
        } else if (++ticksWithoutProgress > TICKS_PER_TIMEOUT) {
            outputEnd.settle(true);
            if (ending) {
                end(
                        "Connection timed out: the peer took no more bytes for " + options.peerTimeoutMs + " ms",
                        CmCounter.LOST_TIMEOUT);
            }
        }
        return !outputEnd.isClosed() && canPost();
    }

    private void onProgress() {
        ticksWithoutProgress = 0;
        unacknowledgedPsn = qp.unacknowledgedPsn();
    }

    /**
     * The cause is a failure only if bytes are missing: the peer's, or ours that it has not declined by its close. Linux stops
     * acknowledging well before its DREQ.
     */
    private void end(@Nullable String cause, @Nullable CmCounter loss) {
        if (over) {
            return;
        }
        over = true;
        output.endLoans(false);
        endedBeforeDrain = !drain.hasBegun();
        if (cause != null && !peerDisconnected) {
            endCause = cause;
            hasFailed = !inputEnded || output.unacknowledged() > 0;
            if (hasFailed && loss != null) {
                connection.noteLoss(loss, cause);
            }
        }
        inputEnded = true;
        outputEnd.settle(true);
        giveOverflowBack();
        drain.remove(this);
        keepAlive.stop();
        notifyOwner();
        lane.defer(() -> ended.complete(this));
    }
}
