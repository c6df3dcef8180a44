package io.jrxe.cma;

import io.jrxe.internal.cm.Agent;
import io.jrxe.internal.cm.Surroundings;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.mad.Message;
import io.jrxe.internal.work.Scheduler.Timer;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The CM on one device: it gives an {@link Agent} its messages, timers and listeners, all under the state lock. */
final class Station implements Surroundings {
    final Device device;
    final Agent agent;
    /** Whether the manager opened the device. Guarded by the lock of the {@link DeviceOpener}. */
    boolean onDemand;

    /** Whether it was opened for a client, on a UDP port that no peer would try. */
    volatile boolean clientOnly;

    private final Hub hub;
    private final MadChannel channel;
    private boolean retired;
    private boolean closed;

    Station(Hub hub, Device device) {
        this.hub = hub;
        this.device = device;
        // A GUID of its own for each run, so that a peer which remembers an earlier one sees no stale connection.
        agent = new Agent(address(), hub.random.nextLong(), hub.limits, this);
        channel = new MadChannel(device, hub.messages, this::receive);
    }

    InetAddress address() {
        return device.address().getAddress();
    }

    void start() {
        channel.drainSoon();
    }

    void requireOpen() {
        if (retired) {
            throw new RdmaException(
                    RdmaException.Reason.DISCONNECTED, "the device on " + Arguments.show(address()) + " was closed");
        }
    }

    /** Takes no more ids. Messages still flow, for the last words. */
    void retire() {
        retired = true;
    }

    /** Takes the state lock. */
    void close() {
        hub.run(() -> {
            agent.close();
            closed = true;
        });
        channel.close();
    }

    @Override
    public long nanoTime() {
        return hub.scheduler.nanoTime();
    }

    @Override
    public Timer schedule(long delayNs, Runnable task) {
        return new LockedTimer(delayNs, task);
    }

    @Override
    public void send(InetSocketAddress peer, Message message) {
        count(channel.send(peer, Mad.encode(message)) ? CmCounter.SENT : CmCounter.SEND_FAILED);
    }

    @Override
    public int random() {
        return hub.random.nextInt();
    }

    @Override
    public int mtuCode() {
        return device.queryPort().activeMtu().code();
    }

    @Override
    public void count(CmCounter counter) {
        hub.count(counter, 1);
    }

    @Override
    public Service service(long serviceId, boolean connected) {
        for (Id id : hub.ports.owners(serviceId)) {
            if (id.listener != null && connected == (id.portSpace == PortSpace.TCP) && !hub.isClosed()) {
                Service service = id.listener.serviceOn(this);
                if (service != Service.Unavailable.NO_LISTENER) {
                    return service;
                }
            }
        }
        return Service.Unavailable.NO_LISTENER;
    }

    private void receive(InetSocketAddress source, ByteBuffer datagram) {
        Message message = Mad.decode(datagram);
        hub.run(() -> {
            count(CmCounter.RECEIVED);
            if (message == null) {
                count(CmCounter.MALFORMED);
            } else if (!closed) {
                agent.receive(source, message);
            }
        });
    }

    /** Runs under the state lock, and so never after a cancel. */
    private final class LockedTimer implements Timer {
        private final Timer timer;
        private @Nullable Runnable task;

        LockedTimer(long delayNs, Runnable task) {
            this.task = task;
            hub.count(CmCounter.TIMERS, 1);
            timer = hub.scheduler.schedule(delayNs, () -> hub.run(this::fire));
        }

        @Override
        public void cancel() {
            if (task != null) {
                task = null;
                hub.count(CmCounter.TIMERS, -1);
                timer.cancel();
            }
        }

        private void fire() {
            Runnable due = task;
            cancel();
            if (due != null) {
                due.run();
            }
        }
    }
}
