package io.jrxe.internal;

import io.jrxe.internal.device.DeviceContext;
import io.jrxe.internal.device.Environment;
import io.jrxe.internal.device.InnerQp;
import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.device.RxeContext;
import io.jrxe.internal.lockdep.Lockdep;
import io.jrxe.internal.memory.Pd;
import io.jrxe.internal.queue.ReceiveQueue;
import io.jrxe.internal.queue.RecvWqe;
import io.jrxe.internal.queue.SendWr;
import io.jrxe.internal.sim.Simulator;
import io.jrxe.lockdep.LockValidator;
import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.util.function.Function;

/** All that jrxe's other packages and modules may reach behind this module's exported objects. */
public final class Internals {
    public static final Accessor<Rxe, RxeContext> STACK = new Accessor<>();
    /** Makes a builder's next stack run in an environment. */
    public static final Accessor<Rxe.Builder, Function<Environment, Rxe.Builder>> RUN_IN = new Accessor<>();

    public static final Accessor<LockValidator, Lockdep> LOCKDEP = new Accessor<>();
    public static final Accessor<SimulatedNetwork, Simulator> SIMULATOR = new Accessor<>();
    public static final Accessor<Device, DeviceContext> DEVICE = new Accessor<>();
    /** The completion queue of the queue pairs that have an owner. It cannot overrun, and nobody polls it. */
    public static final Accessor<Device, CompletionQueue> OWNERS_CQ = new Accessor<>();

    public static final Accessor<ProtectionDomain, Pd> DOMAIN = new Accessor<>();
    public static final Accessor<ProtectionDomain, ResourceNode> DOMAIN_NODE = new Accessor<>();
    /** Makes a domain whose queue pairs can also reach this one's regions. */
    public static final Accessor<ProtectionDomain, ProtectionDomain> NEW_SUBDOMAIN = new Accessor<>();

    public static final Accessor<QueuePair, InnerQp> QUEUE_PAIR = new Accessor<>();
    public static final Accessor<SharedReceiveQueue, ReceiveQueue> SHARED_RECEIVES = new Accessor<>();
    public static final Accessor<SendRequest, SendWr> SEND = new Accessor<>();
    public static final Accessor<ReceiveRequest, RecvWqe> RECEIVE = new Accessor<>();

    private Internals() {}
}
