package io.jrxe.internal.device;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A resource's place among those that it depends on: it closes with any of them, and before them. */
public final class Lifetime {
    private final String name;
    private final List<Lifetime> parents;
    private final Runnable release;
    private @Nullable Set<Lifetime> children;
    private volatile boolean closed;

    /** Under the engine lock, with parents that are open. */
    public Lifetime(String name, Runnable release, Lifetime... parents) {
        this.name = name;
        this.release = release;
        this.parents = List.of(parents);
        for (Lifetime parent : parents) {
            parent.adopt(this);
        }
    }

    public boolean isClosed() {
        return closed;
    }

    public void checkOpen() {
        if (closed) {
            throw new IllegalStateException(name + " is closed");
        }
    }

    /** Under the engine lock. The youngest child goes first. */
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        List<Lifetime> dependants = children == null ? List.of() : new ArrayList<>(children);
        for (int i = dependants.size() - 1; i >= 0; i--) {
            dependants.get(i).close();
        }
        release.run();
        for (Lifetime parent : parents) {
            if (parent.children != null) {
                parent.children.remove(this);
            }
        }
    }

    private void adopt(Lifetime child) {
        if (children == null) {
            children = new LinkedHashSet<>();
        }
        children.add(child);
    }
}
