package io.jrxe.cma;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.sim.SimulatedNetwork;
import io.jrxe.verbs.QueuePair;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A handler on a simulated host. It records an id's events, and gives each request a side of its own. */
final class EventRecorder implements CmHandler {
    final List<CmEvent> events = new ArrayList<>();
    CmId id;
    CmHandler reaction = event -> true;

    private final SimulatedNetwork network;
    private int taken;

    EventRecorder(SimulatedNetwork network) {
        this.network = network;
    }

    static EventRecorder of(CmId id) {
        return (EventRecorder) id.context();
    }

    EventRecorder owning(CmId owned) {
        id = owned;
        id.setContext(this);
        return this;
    }

    @Override
    public boolean onEvent(CmEvent event) {
        events.add(event);
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            event.id().setHandler(new EventRecorder(network).owning(event.id()));
        }
        return reaction.onEvent(event);
    }

    /** Runs the simulation up to the next event, which must be of this type. */
    CmEvent next(CmEvent.Type type) {
        network.runUntil(() -> events.size() > taken, Duration.ofMinutes(10));
        assertThat(events).as("the events before %s", type).hasSizeGreaterThan(taken);
        CmEvent event = events.get(taken++);
        assertThat(event.type()).as("%s", event).isEqualTo(type);
        return event;
    }

    EventRecorder nextRequest() {
        return of(next(CmEvent.Type.CONNECT_REQUEST).id());
    }

    List<CmEvent.Type> types() {
        return events.stream().map(CmEvent::type).toList();
    }

    QueuePair queuePair() {
        return id.queuePair();
    }
}
