package io.jrxe.internal.device;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A node in the tree of a device's resources: it closes with any of its parents, and before them. */
public final class ResourceNode {
    private final String name;
    private final List<ResourceNode> parents;
    private final Runnable release;
    private @Nullable Set<ResourceNode> children;
    private volatile boolean closed;

    /** Under the engine lock, with parents that are open. */
    public ResourceNode(String name, Runnable release, ResourceNode... parents) {
        this.name = name;
        this.release = release;
        this.parents = List.of(parents);
        for (ResourceNode parent : parents) {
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
        List<ResourceNode> dependants = children == null ? List.of() : new ArrayList<>(children);
        for (int i = dependants.size() - 1; i >= 0; i--) {
            dependants.get(i).close();
        }
        release.run();
        for (ResourceNode parent : parents) {
            if (parent.children != null) {
                parent.children.remove(this);
            }
        }
    }

    private void adopt(ResourceNode child) {
        if (children == null) {
            children = new LinkedHashSet<>();
        }
        children.add(child);
    }
}
