package io.jrxe.internal.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Describes many things that a lock guards, without keeping their users out for long. */
public final class Listing {
    private static final int PER_HOLD = 128;

    private Listing() {}

    /** The view returns null for a thing that has gone since the list was made. */
    public static <T, V> List<V> of(
            Consumer<Runnable> underLock, Supplier<List<T>> all, Function<T, @Nullable V> view) {
        List<T> things = new ArrayList<>();
        underLock.accept(() -> things.addAll(all.get()));
        List<V> views = new ArrayList<>(things.size());
        for (int from = 0; from < things.size(); from += PER_HOLD) {
            List<T> part = things.subList(from, Math.min(things.size(), from + PER_HOLD));
            underLock.accept(() -> {
                for (T thing : part) {
                    V seen = view.apply(thing);
                    if (seen != null) {
                        views.add(seen);
                    }
                }
            });
        }
        return views;
    }
}
