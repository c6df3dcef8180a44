package io.jrxe.uverbs.file;

import io.jrxe.uverbs.abi.Errno;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Objects by the small numbers that a program knows them by. The numbers start at 1, and the lowest free one is next. */
public final class Handles<T> {
    private final List<@Nullable T> objects = new ArrayList<>();
    private final Queue<Integer> free = new PriorityQueue<>();
    private final int limit;

    /** No number reaches the limit. */
    public Handles(int limit) {
        this.limit = limit;
        objects.add(null);
    }

    /** The number is taken only if the object is made. */
    public <U extends T> U add(IntFunction<U> make) {
        Integer reused = free.peek();
        int handle = reused == null ? objects.size() : reused;
        Errno.ENOMEM.unless(handle < limit, "there are no more handles");
        U made = make.apply(handle);
        if (free.poll() == null) {
            objects.add(made);
        } else {
            objects.set(handle, made);
        }
        return made;
    }

    public @Nullable T find(int handle) {
        return handle >= 0 && handle < objects.size() ? objects.get(handle) : null;
    }

    public void remove(int handle) {
        objects.set(handle, null);
        free.add(handle);
    }

    public List<T> all() {
        List<T> all = new ArrayList<>();
        for (T object : objects) {
            if (object != null) {
                all.add(object);
            }
        }
        return all;
    }
}
