package io.jrxe.internal.device;

import io.jrxe.internal.lane.Lane;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node in the tree of a device's resources: it closes with any of its parents, and before them. */
public final class ResourceNode {
    private final Lane lane;
    private final String name;
    private final List<ResourceNode> parents;
    private final Runnable release;
    private final boolean heldWhileInUse;
    private @Nullable Set<ResourceNode> children;
    private volatile boolean closed;

    /** Under the lane lock, with parents that are open. */
    public ResourceNode(String name, Runnable release, ResourceNode... parents) {
        this(parents[0].lane, name, release, false, parents);
        for (ResourceNode parent : parents) {
            parent.addChild(this);
        }
    }

    /** The root. */
    ResourceNode(Lane lane, String name, Runnable release) {
        this(lane, name, release, false);
    }

    private ResourceNode(Lane lane, String name, Runnable release, boolean heldWhileInUse, ResourceNode... parents) {
        this.lane = lane;
        this.name = name;
        this.release = release;
        this.heldWhileInUse = heldWhileInUse;
        this.parents = List.of(parents);
    }

    /** Needs no lock. Its parent refers to it only while it has children, so an empty one needs no close. */
    public static ResourceNode heldWhileInUse(String name, ResourceNode parent) {
        return new ResourceNode(parent.lane, name, () -> {}, true, parent);
    }

    public boolean isClosed() {
        return closed || (heldWhileInUse && parents.get(0).isClosed());
    }

    public void checkOpen() {
        if (isClosed()) {
            throw new IllegalStateException(name + " is closed");
        }
    }

    /** Runs the action under the lane lock, or throws if the resource is closed. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return this;
        });
    }

    public <T> T call(Supplier<T> action) {
        return lane.call(() -> {
            checkOpen();
            return action.get();
        });
    }

    public void close() {
        lane.run(this::closeTree);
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
            parent.removeChild(this);
        }
    }

    private void addChild(ResourceNode child) {
        if (children == null) {
            children = new LinkedHashSet<>();
        }
        children.add(child);
        if (heldWhileInUse) {
            parents.get(0).addChild(this);
        }
    }

    private void removeChild(ResourceNode child) {
        if (children != null && children.remove(child) && children.isEmpty() && heldWhileInUse) {
            parents.get(0).removeChild(this);
        }
    }
}
