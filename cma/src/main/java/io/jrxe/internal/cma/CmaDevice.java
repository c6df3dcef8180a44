package io.jrxe.internal.cma;

import io.jrxe.cma.CmCounter;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.Internals;
import io.jrxe.internal.cm.IbCm;
import io.jrxe.internal.cm.IbCmHost;
import io.jrxe.internal.cm.Session;
import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.DeviceFlows;
import io.jrxe.internal.mad.Capabilities;
import io.jrxe.internal.mad.CmMessage;
import io.jrxe.internal.mad.Mad;
import io.jrxe.internal.runtime.Scheduler.Timer;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Addresses;
import io.jrxe.internal.wire.Flow;
import io.jrxe.internal.wire.PacketLayout;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.RdmaException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The CM on one device (Linux: {@code cma_device}): it gives an {@link IbCm} its MADs, timers and listeners, under the
 * state lock.
 */
public final class CmaDevice implements IbCmHost {
    public final Device verbsDevice;
    public final Drain drain;
    final IbCm ibCm;
    final CmaFlows flows;
    /** Whether its listeners and connections have UDP ports of their own. */
    final boolean usesFlows;
    /** Whether it has its own port for good, and not only while something needs it. */
    volatile boolean keepsOwnPort;
    /** Whether the manager opened the device. Guarded by the lock of the {@link DeviceOpener}. */
    boolean onDemand;

    /** Whether it was opened for a client, on a UDP port that no peer would try. */
    volatile boolean clientOnly;

    private final CmaContext cma;
    private final DeviceContext context;
    final GsiQp gsiQp;
    private boolean retired;
    private boolean closed;

    CmaDevice(CmaContext cma, Device verbsDevice) {
        this.cma = cma;
        this.verbsDevice = verbsDevice;
        context = Internals.DEVICE.of(verbsDevice);
        drain = new Drain(context);
        // A GUID of its own for each run, so that a peer which remembers an earlier one sees no stale connection.
        ibCm = new IbCm(address(), cma.random.nextLong(), cma.limits, this);
        usesFlows = usesFlows(verbsDevice.options());
        keepsOwnPort = context.openedWithPort;
        flows = new CmaFlows(new DeviceFlows(context), cma.lock);
        flows.device.setListener(flows, cma.madExecutor);
        gsiQp = new GsiQp(verbsDevice, cma.madExecutor, this::receive);
    }

    static boolean usesFlows(DeviceOptions options) {
        return options.udpPort() == PacketLayout.ROCE_PORT && !options.standardOnly();
    }

    InetAddress address() {
        return verbsDevice.address().getAddress();
    }

    /** Whether this is its own UDP port, even if it does not have it now. */
    boolean hasOwnPort(int port) {
        return verbsDevice.address().getPort() == port;
    }

    boolean isAt(InetAddress address) {
        return Addresses.same(address(), address);
    }

    /** What the port and the route to a peer's device both carry. Call it without the state lock. */
    Mtu pathMtu(InetSocketAddress peer) {
        return context.pathMtu(peer);
    }

    /** Throws if the port cannot be had. */
    void keepOwnPort() {
        if (!keepsOwnPort) {
            var unused = flows.device.holdOwnPort();
            keepsOwnPort = true;
        }
    }

    void requireOpen() {
        if (retired) {
            throw new RdmaException(
                    RdmaException.Reason.DISCONNECTED, "the device on " + Addresses.show(address()) + " was closed");
        }
    }

    /** Takes no more ids. Pending DREQs and REJs are still sent. */
    void retire() {
        retired = true;
    }

    /** Takes the state lock. */
    void close() {
        cma.lock.run(() -> {
            ibCm.close();
            closed = true;
        });
        gsiQp.close();
    }

    @Override
    public long nanoTime() {
        return cma.scheduler.nanoTime();
    }

    @Override
    public Timer schedule(long delayNs, Runnable task) {
        return new LockedTimer(delayNs, task);
    }

    @Override
    public void send(AddressVector route, CmMessage message) {
        count(gsiQp.send(route, Mad.encode(message)) ? CmCounter.SENT : CmCounter.SEND_FAILED);
    }

    @Override
    public Runnable hold(Session session) {
        Flow flow = session.route.flow();
        return flows.hold(
                session,
                flow != null && cma.listeners.stream().anyMatch(listener -> listener.givesLanesOn(flow.local.port())));
    }

    @Override
    public boolean isProven(Flow flow, int cookie) {
        return flows.device.cookie(flow) == cookie;
    }

    @Override
    public int random() {
        return cma.random.nextInt();
    }

    @Override
    public void count(CmCounter counter) {
        cma.count(counter, 1);
    }

    @Override
    public Service service(long serviceId, boolean connected) {
        for (CmIdPrivate id : cma.ports.owners(serviceId)) {
            if (id.listenState != null && connected == (id.portSpace == PortSpace.TCP) && !cma.isClosed()) {
                Service service = id.listenState.serviceOn(this);
                if (service != Service.Unavailable.NO_LISTENER) {
                    return service;
                }
            }
        }
        return Service.Unavailable.NO_LISTENER;
    }

    private void receive(AddressVector source, ByteBuffer datagram) {
        CmMessage message = Mad.decode(datagram);
        // A peer that would give up at a REJ is held only to the port: its small packets pass any route.
        // And a flow's route was probed.
        boolean asksRoute =
                message != null && source.isStandard() && Capabilities.has(message, Capabilities.OFFERS_SMALLER_MTU);
        Mtu mtu = asksRoute ? pathMtu(source.destination().socketAddress()) : context.activeMtu();
        cma.lock.run(() -> {
            count(CmCounter.RECEIVED);
            if (message == null) {
                count(CmCounter.MALFORMED);
            } else if (!closed) {
                ibCm.receive(source, message, mtu.code());
            }
        });
    }

    /** Runs under the state lock, and so never after a cancel. */
    private final class LockedTimer implements Timer {
        private final Timer timer;
        private @Nullable Runnable task;

        LockedTimer(long delayNs, Runnable task) {
            this.task = task;
            cma.count(CmCounter.TIMERS, 1);
            timer = cma.scheduler.schedule(delayNs, () -> cma.lock.run(this::fire));
        }

        @Override
        public void cancel() {
            if (task != null) {
                task = null;
                cma.count(CmCounter.TIMERS, -1);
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
