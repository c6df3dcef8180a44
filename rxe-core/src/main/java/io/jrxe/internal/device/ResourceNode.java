package io.jrxe.internal.device;

import io.jrxe.internal.progress.Progress;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node in the tree of a device's resources: it closes with any of its parents, and before them. */
public final class ResourceNode {
    private final Progress progress;
    private final String name;
    private final List<ResourceNode> parents;
    private final Runnable release;
    private @Nullable Set<ResourceNode> children;
    private volatile boolean closed;

    /** Under the engine lock, with parents that are open. */
    public ResourceNode(String name, Runnable release, ResourceNode... parents) {
        this(parents[0].progress, name, release, parents);
    }

    ResourceNode(Progress progress, String name, Runnable release, ResourceNode... parents) {
        this.progress = progress;
        this.name = name;
        this.release = release;
        this.parents = List.of(parents);
        for (ResourceNode parent : parents) {
            if (parent.children == null) {
                parent.children = new LinkedHashSet<>();
            }
            parent.children.add(this);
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

    /** Runs the action under the engine lock, or throws if the resource is closed. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return this;
        });
    }

    public <T> T call(Supplier<T> action) {
        return progress.call(() -> {
            checkOpen();
            return action.get();
        });
    }

    public void close() {
        progress.run(this::closeTree);
    }

    /** The youngest child goes first. */
    private void closeTree() {
        if (closed) {
            return;
        }
        closed = true;
        List<ResourceNode> dependants = children == null ? List.of() : new ArrayList<>(children);
        for (int i = dependants.size() - 1; i >= 0; i--) {
            dependants.get(i).closeTree();
        }
        release.run();
        for (ResourceNode parent : parents) {
            if (parent.children != null) {
                parent.children.remove(this);
            }
        }
    }
}
