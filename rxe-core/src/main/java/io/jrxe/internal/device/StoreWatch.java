package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.memory.Mr;
import io.jrxe.internal.runtime.Waitable;
import java.util.function.IntConsumer;

/**
 * Where threads wait for a peer's store into one region: on the lane of the latest store, so that they receive the next one
 * themselves. Thread safe.
 */
public final class StoreWatch implements IntConsumer {
    /** It is replaced only under its lane's lock. */
    public record Place(Lane lane, Waitable stores) {}

    private final Lanes lanes;
    private volatile Place place;

    private StoreWatch(Lanes lanes) {
        this.lanes = lanes;
        place = new Place(lanes.first, new Waitable());
    }

    /** With no lock held. */
    public static StoreWatch of(Mr region, Lanes lanes) {
        if (region.storeListener instanceof StoreWatch known) {
            return known;
        }
        StoreWatch watch;
        synchronized (region) {
            watch = region.storeListener instanceof StoreWatch known ? known : new StoreWatch(lanes);
            region.storeListener = watch;
        }
        lanes.pass(region.lanes()); // a store that is under way tells nobody
        watch.wakeAll();
        return watch;
    }

    /** Takes the lock of the place's lane. */
    public Place enter() {
        while (true) {
            Place seen = place;
            seen.lane.enterToPoll();
            if (seen.stores == place.stores) {
                return seen;
            }
            seen.lane.exit();
        }
    }

    @Override
    public void accept(int lane) {
        Lane storing = lanes.all().get(lane);
        Place current = place;
        if (current.lane == storing) {
            current.stores.signal();
        } else {
            storing.defer(() -> moveTo(storing));
        }
    }

    /** With no lock held. */
    void wakeAll() {
        moveTo(place.lane);
    }

    private void moveTo(Lane next) {
        Place left = enter();
        try {
            left.stores.signal();
            if (left.lane != next) {
                place = new Place(next, new Waitable());
            }
        } finally {
            left.lane.exit();
        }
    }
}
