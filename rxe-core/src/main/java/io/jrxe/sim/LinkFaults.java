package io.jrxe.sim;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.Internals;
import io.jrxe.internal.runtime.Nanos;
import io.jrxe.internal.wire.FaultRule;
import io.jrxe.internal.wire.FaultRules;
import io.jrxe.verbs.Rxe;
import java.time.Duration;
import java.util.function.Predicate;

/**
 * Breaks a real link on purpose, by the predicates of {@link SimulatedNetwork}. It holds for one direction of all of a
 * stack's devices, open now or later. A capture shows a fault as if the link had caused it. Thread safe.
 *
 * <pre>{@code
 * LinkFaults.outbound(rxe).dropOnce(packet -> packet.psn() == 5);
 * }</pre>
 *
 * <p>The first rule that matches a packet decides its fate. Predicates run one at a time under a device's lock, and must
 * not call into jrxe. While a direction has a rule, its packets are copied, which is slow. Otherwise this costs nothing.
 */
public final class LinkFaults {
    private final FaultRules rules;

    private LinkFaults(Rxe rxe, boolean outbound) {
        rules = Internals.STACK.of(rxe).faultRules(outbound);
    }

    /** The faults of the packets that this stack sends. */
    public static LinkFaults outbound(Rxe rxe) {
        return new LinkFaults(rxe, true);
    }

    /** The faults of the packets that come to this stack. */
    public static LinkFaults inbound(Rxe rxe) {
        return new LinkFaults(rxe, false);
    }

    /** Drops the next packet that matches. */
    public SimulatedNetwork.Rule dropOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 0, 0, false);
    }

    /** Drops every packet that matches. */
    public SimulatedNetwork.Rule drop(Predicate<? super SimulatedPacket> matches) {
        return add(matches, false, 0, 0, false);
    }

    /** Delivers the next packet that matches twice. */
    public SimulatedNetwork.Rule duplicateOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 2, 0, false);
    }

    /** Delivers the next packet that matches this much later, so that others overtake it. */
    public SimulatedNetwork.Rule delayOnce(Predicate<? super SimulatedPacket> matches, Duration delay) {
        return add(matches, true, 1, Nanos.of(delay), false);
    }

    /** Flips one bit of the next packet that matches, so that its ICRC is wrong. */
    public SimulatedNetwork.Rule corruptOnce(Predicate<? super SimulatedPacket> matches) {
        return add(matches, true, 1, 0, true);
    }

    private SimulatedNetwork.Rule add(
            Predicate<? super SimulatedPacket> matches, boolean once, int copies, long latenessNs, boolean corrupts) {
        requireNonNull(matches, "matches");
        return rules.add(new FaultRule(
                packet -> matches.test(new SimulatedPacket(packet)), once, copies, latenessNs, corrupts))::run;
    }
}
