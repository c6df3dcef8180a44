package io.jrxe.internal.jfr;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** Records what is rare and worth knowing. Until a recording has been started, no event class is even loaded. */
public final class FlightEvents {
    /** A runtime image may leave the module out. */
    private static final boolean PRESENT =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    private FlightEvents() {}

    /** Ask this before any call below, and before working out its arguments. */
    public static boolean areOn() {
        return PRESENT && FlightRecorder.isInitialized();
    }

    public static void connection(String type, String local, String remote, String failure) {
        ConnectionEvent event = new ConnectionEvent();
        event.type = type;
        event.local = local;
        event.remote = remote;
        event.failure = failure;
        event.commit();
    }

    public static void queuePairFailure(Object device, int queuePair, String cause) {
        FailureEvent event = new FailureEvent();
        if (event.isEnabled()) {
            event.device = device.toString();
            event.queuePair = queuePair;
            event.cause = cause;
            event.commit();
        }
    }

    public static void recovery(Object device, int queuePair, Object peer, String action, int psn, long window) {
        RecoveryEvent event = new RecoveryEvent();
        if (event.isEnabled()) {
            event.device = device.toString();
            event.queuePair = queuePair;
            event.peer = peer.toString();
            event.action = action;
            event.psn = psn;
            event.window = window;
            event.commit();
        }
    }

    @Name("io.jrxe.Connection")
    @Label("Connection")
    @Description("A connection was asked for, made, refused or ended")
    @Category("jrxe")
    @StackTrace(false)
    static final class ConnectionEvent extends Event {
        String type = "";
        String local = "";
        String remote = "";
        String failure = "";
    }

    @Name("io.jrxe.QueuePairFailure")
    @Label("Queue Pair Failure")
    @Description("A queue pair went to ERR or SQE, and nobody had asked for that")
    @Category("jrxe")
    @StackTrace(false)
    static final class FailureEvent extends Event {
        String device = "";
        int queuePair;
        String cause = "";
    }

    @Name("io.jrxe.LossRecovery")
    @Label("Loss Recovery")
    @Description("A requester sent something again, from this PSN on")
    @Category("jrxe")
    @StackTrace(false)
    static final class RecoveryEvent extends Event {
        String device = "";
        int queuePair;
        String peer = "";
        String action = "";
        int psn;

        @jdk.jfr.DataAmount
        long window;
    }
}
