package io.jrxe.ucma;

import static io.jrxe.cma.CmEvent.Type.*;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What one id of the stress run was asked, and what it was told. */
final class IdHistory {
    private static final Pattern LEGAL_ORDER = Pattern.compile("(CONNECT_REQUEST )*"
            + "((ADDRESS_ERROR )*(ADDRESS_RESOLVED (ROUTE_ERROR )*(ROUTE_RESOLVED )?)?)?"
            + "(REJECTED |UNREACHABLE |CONNECT_ERROR |ESTABLISHED (DISCONNECTED (TIMEWAIT_EXIT )?)?)?"
            + "(DEVICE_REMOVAL )?");
    private static final List<CmEvent.Type> UNASKED =
            List.of(CONNECT_REQUEST, DISCONNECTED, TIMEWAIT_EXIT, DEVICE_REMOVAL);

    final CmId id;

    private final List<CmEvent.Type> events = new ArrayList<>();
    /** Commands that each owe one event. A request owes its outcome. */
    private int asked;

    private long closedAt = Long.MAX_VALUE;
    private boolean toldAfterClose;

    IdHistory(CmId id) {
        this.id = id;
    }

    synchronized void asked() {
        asked++;
    }

    /** Notes an event whose delivery was still going on, or had not begun, at this tick. */
    synchronized void told(CmEvent.Type type, long tick) {
        events.add(type);
        toldAfterClose |= tick > closedAt;
    }

    synchronized void closeReturned(long tick) {
        closedAt = Math.min(closedAt, tick);
    }

    /** Whether every event that is owed has come. */
    synchronized boolean isSettled() {
        return switch (id.state()) {
            case CLOSED -> true;
            case DEVICE_REMOVAL -> events.contains(DEVICE_REMOVAL);
            case DISCONNECT -> events.contains(DISCONNECTED);
            default -> answers() >= asked;
        };
    }

    synchronized boolean isSound() {
        String history = events.stream().map(type -> type + " ").collect(Collectors.joining());
        return !toldAfterClose
                && answers() <= asked
                && LEGAL_ORDER.matcher(history).matches();
    }

    synchronized int count(CmEvent.Type type) {
        return (int) events.stream().filter(type::equals).count();
    }

    private long answers() {
        return events.stream().filter(type -> !UNASKED.contains(type)).count();
    }

    @Override
    public synchronized String toString() {
        return id + " in " + id.state() + ", asked " + asked + ", told " + events
                + (toldAfterClose ? " after close" : "");
    }
}
