package io.jrxe.testing;

import static io.jrxe.verbs.Access.FLUSH_GLOBAL;
import static io.jrxe.verbs.Access.FLUSH_PERSISTENT;
import static io.jrxe.verbs.Access.LOCAL_WRITE;
import static io.jrxe.verbs.Access.REMOTE_ATOMIC;
import static io.jrxe.verbs.Access.REMOTE_READ;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.Access.WINDOW_BIND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.AsyncEvent;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.SendRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** One queue pair, with a completion queue and a region of its own. */
public final class Side {
    public static final List<Access> EVERY_RIGHT =
            List.of(LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC, WINDOW_BIND, FLUSH_GLOBAL, FLUSH_PERSISTENT);
    public static final int Q_KEY = 0x11223344;
    public static final int REGION_BYTES = 16 << 10;

    /** Long enough that only a fault exhausts it, however busy the machine is. */
    public static final Duration PATIENCE = Duration.ofSeconds(30);

    public final Device device;
    public final ProtectionDomain domain;
    public final CompletionQueue cq;
    public final QueuePair qp;
    public MemoryRegion region;
    private long sendId;
    private long receiveId;

    public Side(Device device, QpType type) {
        this(device.createProtectionDomain(), device.createCompletionQueue(4096), type, builder -> builder);
    }

    public Side(ProtectionDomain domain, CompletionQueue cq, QpType type, UnaryOperator<QueuePair.Builder> details) {
        this.domain = domain;
        this.cq = cq;
        device = domain.device();
        qp = details.apply(domain.queuePair(type).completionQueue(cq)).create();
        allocate(REGION_BYTES);
    }

    public static InetAddress ip(String literal) {
        return new InetSocketAddress(literal, 0).getAddress();
    }

    public static void assertRefused(RdmaException.Reason reason, ThrowingCallable call) {
        assertThatExceptionOfType(RdmaException.class).isThrownBy(call).returns(reason, RdmaException::reason);
    }

    public static void spinUntil(BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); LockSupport.parkNanos(10_000)) {
            assertThat(System.nanoTime() - start).as("the time spent waiting").isLessThan(PATIENCE.toNanos());
        }
    }

    public static byte[] noise(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    public static void connect(Side a, Side b, QpSetup setup) {
        a.advance(QpState.RTS, b.address(), b.qp.number(), setup);
        b.advance(QpState.RTS, a.address(), a.qp.number(), setup);
    }

    /** Takes the queue pair from RESET to INIT, RTR or RTS. */
    public void advance(QpState goal, AddressHandle peer, int peerQp, QpSetup setup) {
        for (QpState state : List.of(QpState.INIT, QpState.RTR, QpState.RTS)) {
            if (state.compareTo(goal) <= 0) {
                qp.modify(state, required(state, peer, peerQp, setup));
            }
        }
    }

    /** The attributes that the way up to this state requires. */
    public QpAttributes required(QpState state, AddressHandle peer, int peerQp, QpSetup setup) {
        QpAttributes given = new QpAttributes();
        if (state == QpState.INIT) {
            return qp.type() == QpType.UD ? given.qKey(Q_KEY) : given.access(setup.access);
        }
        if (state == QpState.RTS) {
            given.sendPsn(setup.psn);
        } else if (qp.type() != QpType.UD) {
            given.destination(peer).destinationQp(peerQp).pathMtu(setup.mtu).receivePsn(setup.psn);
        }
        if (qp.type() != QpType.RC) {
            return given;
        }
        return state == QpState.RTR
                ? given.maxResponderReads(setup.reads).minRnrTimer(setup.rnrTimer)
                : given.timeout(setup.timeout)
                        .retryCount(setup.retries)
                        .rnrRetryCount(setup.rnrRetries)
                        .maxRequesterReads(setup.reads);
    }

    /** Another side of this type, in this domain. */
    public Side sibling() {
        return sibling(builder -> builder);
    }

    public Side sibling(UnaryOperator<QueuePair.Builder> details) {
        return new Side(domain, device.createCompletionQueue(4096), qp.type(), details);
    }

    public AddressHandle address() {
        return AddressHandle.of(device.address());
    }

    /** Replaces the region by zeroed memory with every right. */
    public void allocate(long length) {
        region = domain.allocate(length, EVERY_RIGHT.toArray(Access[]::new));
    }

    /** Fills the region with noise, and returns that. */
    public byte[] fill(long seed) {
        byte[] bytes = noise(seed, (int) region.length());
        region.buffer().put(bytes);
        return bytes;
    }

    public byte[] bytes() {
        return bytes(0, (int) region.length());
    }

    public byte[] bytes(int offset, int length) {
        byte[] bytes = new byte[length];
        region.buffer().get(offset, bytes);
        return bytes;
    }

    /** A SEND of the start of the region. Ids count from 1. */
    public SendRequest request(long length) {
        return new SendRequest().id(++sendId).local(region, 0, length);
    }

    public SendRequest datagram(long length, Side receiver) {
        return request(length).to(receiver.address(), receiver.qp.number(), Q_KEY);
    }

    public void post(SendRequest... requests) {
        qp.post(requests, requests.length);
    }

    /** Posts a request and waits for the next completion. */
    public Completion perform(SendRequest request) {
        post(request);
        return next();
    }

    /** Posts a receive at the start of the region. Ids count from 1. */
    public void receive(long length) {
        qp.post(new ReceiveRequest().id(++receiveId).local(region, 0, length));
    }

    public Completion next() {
        Completion completion = new Completion();
        try {
            assertThat(cq.await(completion, PATIENCE)).as("a completion comes").isTrue();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        return completion;
    }

    /** Asserts all the completions that there are now, each as in "SEND 1" or "READ 2 FLUSHED". */
    public void expectCompletions(String... expected) {
        List<String> found = new ArrayList<>();
        for (Completion next = new Completion(); cq.poll(next); ) {
            found.add(next.opcode() + " " + next.id() + (next.isSuccess() ? "" : " " + next.status()));
        }
        assertThat(found).containsExactly(expected);
    }

    /** Asserts all the events that the device has now, and returns them. */
    public List<AsyncEvent> expectEvents(AsyncEvent.Type... expected) {
        List<AsyncEvent> found = new ArrayList<>();
        try {
            for (AsyncEvent next; (next = device.awaitEvent(Duration.ZERO)) != null; ) {
                found.add(next);
            }
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        assertThat(found).map(AsyncEvent::type).containsExactly(expected);
        return found;
    }

    public long count(Counter counter) {
        return device.counter(counter);
    }
}
