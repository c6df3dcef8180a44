package io.jrxe.uverbs.verbs;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.link.epoll.EventFdWatch;
import io.jrxe.internal.runtime.Cleanup;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.Handles;
import io.jrxe.uverbs.ring.Doorbells;
import io.jrxe.uverbs.ring.RingFile;
import io.jrxe.verbs.AsyncEvent;
import io.netty.util.collection.IntObjectHashMap;
import io.netty.util.collection.IntObjectMap;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One {@code ibv_context}: its objects, its rings and its doorbell. Commands come on the server's thread, and what the
 * device's thread uses too is guarded by the lane lock.
 */
final class VerbsContext {
    /** A receive has no doorbell, so this is how soon one that is posted in ERR is flushed. */
    private static final long SWEEP_MS = 5;

    final UverbsDevice shared;
    final Lane lane;
    final RingFile rings;
    final Doorbells doorbells;

    private final Handles<UserObject> objects = new Handles<>(Doorbells.HANDLES);
    private final IntObjectMap<UserQp> queuePairs = new IntObjectHashMap<>();
    private final Set<UserQp> failed = new HashSet<>();
    private final IntConsumer onRung = this::onRung;
    private final EventFdWatch eventFd;
    private final EventPipe.Source port = new EventPipe.Source(1);
    private volatile @Nullable EventPipe asyncEvents;
    private boolean sweeping;

    private VerbsContext(UverbsDevice shared, RingFile rings, Call call) throws IOException {
        this.shared = shared;
        this.rings = rings;
        lane = shared.lane;
        doorbells = new Doorbells(rings.mapDoorbells());
        eventFd = new EventFdWatch(lane.link, call.takeDescriptor(), this::takeSends);
    }

    static VerbsContext open(UverbsDevice shared, Call call) throws IOException {
        RingFile rings = new RingFile(call.takeDescriptor());
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(rings::close);
            VerbsContext context = new VerbsContext(shared, rings, call);
            cleanup.dismiss();
            return context;
        }
    }

    boolean isStarted() {
        return asyncEvents != null;
    }

    void start(EventPipe events) {
        asyncEvents = events;
    }

    EventPipe asyncEvents() {
        return requireNonNull(asyncEvents);
    }

    <T extends UserObject> T add(IntFunction<T> make) {
        T made = objects.add(make);
        made.parents.forEach(parent -> parent.users++);
        return made;
    }

    /** The object whose handle is in this field. */
    <T extends UserObject> T get(Class<T> type, Struct in, String field) {
        UserObject found = objects.find(in.getInt(field));
        if (!type.isInstance(found)) {
            throw (found == null ? Errno.ENOENT : Errno.EINVAL)
                    .because(field + " " + in.get(field) + " is no such object of this context");
        }
        return requireNonNull(type.cast(found));
    }

    <T extends UserObject> T destroy(Class<T> type, Struct in, String field) {
        T object = get(type, in, field);
        Errno.EBUSY.unless(object.users == 0, "other objects still use it");
        object.checkDestroyable();
        object.close();
        objects.remove(object.handle);
        object.parents.forEach(parent -> parent.users--);
        return object;
    }

    /** Posts what the program has rung for. Each command begins with this, so that it follows the posts before it. */
    void takeSends() {
        lane.enter();
        try {
            doorbells.takeRung(onRung);
            lane.flush();
        } finally {
            lane.exit();
        }
    }

    void checkRoomForQueuePair() {
        Errno.ENOMEM.unless(
                lane.call(queuePairs::size) < DeviceAttributes.MAX_QUEUE_PAIRS, "the context has max_qp queue pairs");
    }

    /** Under the lane lock, like the three below. */
    void attach(UserQp queuePair) {
        queuePairs.put(queuePair.handle, queuePair);
    }

    void detach(UserQp queuePair) {
        queuePairs.remove(queuePair.handle);
        failed.remove(queuePair);
    }

    /** Comes back to its ring in a later turn. */
    void ringAgain(UserQp queuePair) {
        if (doorbells.ring(queuePair.handle)) {
            eventFd.signal();
        }
    }

    void sweepWhileFailed(UserQp queuePair) {
        failed.add(queuePair);
        scheduleSweep();
    }

    void onPortEvent(AsyncEvent.Type type) {
        if (isStarted()) {
            asyncEvents().post(port, type);
        }
    }

    /** Queue pairs go first, or their peers would be refused access in between. */
    void close() {
        takeSends();
        List<UserObject> all = objects.all();
        all.sort(Comparator.comparingInt(object -> object instanceof UserQp ? 0 : object instanceof UserPd ? 2 : 1));
        try {
            Cleanup.forEach(all, UserObject::close);
        } finally {
            eventFd.close();
            rings.close();
            shared.onClosed(this, rings.usedBytes());
        }
    }

    private void onRung(int handle) {
        UserQp queuePair = queuePairs.get(handle);
        if (queuePair != null) {
            queuePair.takeSends();
        }
    }

    private void scheduleSweep() {
        if (!sweeping && !failed.isEmpty()) {
            sweeping = true;
            var unused = shared.timers.schedule(() -> lane.run(this::sweep), SWEEP_MS, MILLISECONDS);
        }
    }

    private void sweep() {
        failed.removeIf(queuePair -> !queuePair.flushReceives());
        sweeping = false;
        scheduleSweep();
    }
}
