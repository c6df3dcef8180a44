package io.jrxe.internal;

import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.sim.Simulator;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.Flow;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** All that jrxe's other packages and modules may reach behind this module's exported objects. */
public final class Internals {
    public static final Accessor<Rxe, RxeContext> STACK = new Accessor<>();
    /** Makes a builder's next stack run in an environment. */
    public static final Accessor<Rxe.Builder, Function<Environment, Rxe.Builder>> RUN_IN = new Accessor<>();

    public static final Accessor<LockValidator, Lockdep> LOCKDEP = new Accessor<>();
    public static final Accessor<SimulatedNetwork, Simulator> SIMULATOR = new Accessor<>();
    public static final Accessor<Device, DeviceContext> DEVICE = new Accessor<>();
    /** The completion queue of a lane's queue pairs that have an owner. It cannot overrun, and nobody polls it. */
    public static final Accessor<Device, Function<Lane, CompletionQueue>> OWNERS_CQ = new Accessor<>();

    public static final Accessor<ProtectionDomain, Pd> DOMAIN = new Accessor<>();
    public static final Accessor<ProtectionDomain, ResourceNode> DOMAIN_NODE = new Accessor<>();
    /** Makes a domain whose queue pairs can also reach this one's regions. */
    public static final Accessor<ProtectionDomain, ProtectionDomain> NEW_SUBDOMAIN = new Accessor<>();

    /** Makes a builder's region of this memory, at an iova that others of its domain may have too. */
    public static final Accessor<MemoryRegion.Builder, BiFunction<BufferChain, Long, MemoryRegion>> REGISTER_AT =
            new Accessor<>();

    public static final Accessor<MemoryRegion, Mr> REGION = new Accessor<>();

    public static final Accessor<QueuePair, InnerQp> QUEUE_PAIR = new Accessor<>();
    /** Says, after the destination is set, that both ends have agreed on selective recovery. */
    public static final Accessor<QpAttributes, Consumer<Boolean>> SELECTIVE = new Accessor<>();
    /** Says, after the timeout and the retry count are set, how long the peer may be silent in place of that count. */
    public static final Accessor<QpAttributes, Consumer<Duration>> PEER_TIMEOUT = new Accessor<>();

    public static final Accessor<AddressHandle, AddressVector> PATH = new Accessor<>();
    /** Makes a handle like this one whose packets take a flow, or with null the device's own port. */
    public static final Accessor<AddressHandle, Function<@Nullable Flow, AddressHandle>> ON_FLOW = new Accessor<>();
    /** Opens a device that takes its own UDP port only while something needs it. */
    public static final Accessor<Rxe, Function<InetAddress, Device>> OPEN_WITHOUT_PORT = new Accessor<>();

    public static final Accessor<SharedReceiveQueue, ReceiveQueue> SHARED_RECEIVES = new Accessor<>();
    public static final Accessor<SendRequest, SendWr> SEND = new Accessor<>();
    public static final Accessor<ReceiveRequest, RecvWqe> RECEIVE = new Accessor<>();

    private Internals() {}
}
