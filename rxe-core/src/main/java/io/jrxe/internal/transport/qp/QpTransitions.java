package io.jrxe.internal.transport.qp;

import static io.jrxe.internal.transport.qp.QpAttr.Attribute.ACCESS;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.DESTINATION;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.DESTINATION_QP;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.MAX_REQUESTER_READS;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.MAX_RESPONDER_READS;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.MIN_RNR_TIMER;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.NOTIFY_DRAINED;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.PATH_MTU;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.Q_KEY;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.RECEIVE_PSN;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.RETRY_COUNT;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.RNR_RETRY_COUNT;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.SEND_PSN;
import static io.jrxe.internal.transport.qp.QpAttr.Attribute.TIMEOUT;
import static io.jrxe.verbs.QpState.ERR;
import static io.jrxe.verbs.QpState.INIT;
import static io.jrxe.verbs.QpState.RESET;
import static io.jrxe.verbs.QpState.RTR;
import static io.jrxe.verbs.QpState.RTS;
import static io.jrxe.verbs.QpState.SQD;
import static io.jrxe.verbs.QpState.SQE;

import io.jrxe.internal.transport.qp.QpAttr.Attribute;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Which state may follow which, and with what attributes. */
final class QpTransitions {
    /** The table is written once for all services; an attribute counts only for a service that has it. */
    private static final List<Transition> RULES = List.of(
            new Transition(Set.of(QpState.values()), RESET, Set.of(), Set.of()),
            new Transition(Set.of(INIT, RTR, RTS, SQD, SQE, ERR), ERR, Set.of(), Set.of()),
            new Transition(Set.of(RESET), INIT, Set.of(ACCESS, Q_KEY), Set.of()),
            new Transition(Set.of(INIT), INIT, Set.of(), Set.of(ACCESS, Q_KEY)),
            new Transition(
                    Set.of(INIT),
                    RTR,
                    Set.of(DESTINATION, PATH_MTU, DESTINATION_QP, RECEIVE_PSN, MAX_RESPONDER_READS, MIN_RNR_TIMER),
                    Set.of(ACCESS, Q_KEY)),
            new Transition(
                    Set.of(RTR),
                    RTS,
                    Set.of(SEND_PSN, TIMEOUT, RETRY_COUNT, RNR_RETRY_COUNT, MAX_REQUESTER_READS),
                    Set.of(ACCESS, Q_KEY, MIN_RNR_TIMER)),
            new Transition(Set.of(RTS, SQD, SQE), RTS, Set.of(), Set.of(ACCESS, Q_KEY, MIN_RNR_TIMER)),
            new Transition(Set.of(RTS), SQD, Set.of(), Set.of(NOTIFY_DRAINED)),
            new Transition(
                    Set.of(SQD),
                    SQD,
                    Set.of(),
                    Set.of(
                            DESTINATION,
                            TIMEOUT,
                            RETRY_COUNT,
                            RNR_RETRY_COUNT,
                            MAX_REQUESTER_READS,
                            MAX_RESPONDER_READS,
                            ACCESS,
                            Q_KEY,
                            MIN_RNR_TIMER)));

    private QpTransitions() {}

    static void check(Object qp, QpType type, QpState from, QpState to, Set<Attribute> given) {
        Transition rule = find(qp, from, to);
        List<Attribute> missing = new ArrayList<>();
        List<Attribute> extra = new ArrayList<>();
        for (Attribute attribute : Attribute.values()) {
            boolean required = has(type, attribute) && rule.required.contains(attribute);
            boolean optional = has(type, attribute) && rule.optional.contains(attribute);
            if (required && !given.contains(attribute)) {
                missing.add(attribute);
            } else if (!required && !optional && given.contains(attribute)) {
                extra.add(attribute);
            }
        }
        if (!missing.isEmpty() || !extra.isEmpty()) {
            throw new IllegalArgumentException(type + " " + qp + " cannot go from " + from + " to " + to
                    + (missing.isEmpty() ? "" : ": missing " + missing)
                    + (extra.isEmpty() ? "" : ": not allowed " + extra));
        }
    }

    private static Transition find(Object qp, QpState from, QpState to) {
        for (Transition rule : RULES) {
            if (rule.to == to && rule.from.contains(from)) {
                return rule;
            }
        }
        throw new IllegalStateException(qp + " cannot go from " + from + " to " + to);
    }

    private static boolean has(QpType type, Attribute attribute) {
        return switch (attribute) {
            case SEND_PSN, NOTIFY_DRAINED -> true;
            case Q_KEY -> type == QpType.UD;
            case ACCESS, DESTINATION, PATH_MTU, DESTINATION_QP, RECEIVE_PSN -> type != QpType.UD;
            case MAX_RESPONDER_READS, MAX_REQUESTER_READS, MIN_RNR_TIMER, TIMEOUT, RETRY_COUNT, RNR_RETRY_COUNT ->
                type == QpType.RC;
        };
    }

    private record Transition(Set<QpState> from, QpState to, Set<Attribute> required, Set<Attribute> optional) {}
}
