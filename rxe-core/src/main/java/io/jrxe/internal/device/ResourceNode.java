package io.jrxe.internal.device;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.lane.Lane;
import io.jrxe.internal.runtime.Cleanup;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A node in the tree of a device's resources: it closes with any of its parents, and before them. The root's monitor guards the
 * tree, and is a leaf. A close marks the nodes under that, and then releases them one by one, each under its own lane's lock.
 */
public final class ResourceNode {
    private final ResourceNode root;
    private final @Nullable Lane lane;
    private final String name;
    private final List<ResourceNode> parents;
    private final Runnable release;
    private final boolean heldWhileInUse;
    private @Nullable Set<ResourceNode> children;
    private volatile boolean closed;
    private boolean released;

    /** The root. */
    ResourceNode(Lane first, String name, Runnable release) {
        this(first, name, release, false);
    }

    private ResourceNode(
            @Nullable Lane lane, String name, Runnable release, boolean heldWhileInUse, ResourceNode... parents) {
        root = parents.length == 0 ? this : parents[0].root;
        this.lane = lane;
        this.name = name;
        this.release = release;
        this.heldWhileInUse = heldWhileInUse;
        this.parents = List.of(parents);
    }

    /** Under the lock of its lane, where the release will run once. It runs now if a parent is closed, and then this throws. */
    public static ResourceNode onLane(Lane lane, String name, Runnable release, ResourceNode... parents) {
        return new ResourceNode(lane, name, release, false, parents).attach();
    }

    /** Like {@link #onLane}, with no lock held. Each thread that closes it at one time runs the release. */
    public static ResourceNode shared(String name, Runnable release, ResourceNode parent) {
        return new ResourceNode(null, name, release, false, parent).attach();
    }

    /** Its parent refers to it only while it has children, so an empty one needs no close. */
    public static ResourceNode heldWhileInUse(String name, ResourceNode parent) {
        return new ResourceNode(null, name, () -> {}, true, parent);
    }

    public boolean isClosed() {
        return closed || (heldWhileInUse && parents.get(0).isClosed());
    }

    public void checkOpen() {
        if (isClosed()) {
            throw new IllegalStateException(name + " is closed");
        }
    }

    /** Runs the action under the lock of its lane, which it must have, or throws if the resource is closed. */
    public void run(Runnable action) {
        call(() -> {
            action.run();
            return this;
        });
    }

    public <T> T call(Supplier<T> action) {
        return requireNonNull(lane).call(() -> {
            checkOpen();
            return action.get();
        });
    }

    /** A node stays in the tree until it is released. So whoever comes second does the same work, and need not wait. */
    public void close() {
        Set<ResourceNode> closing = new LinkedHashSet<>();
        synchronized (root) {
            mark(closing);
        }
        // Queue pairs go before keys, or a peer would be refused access in between.
        List<ResourceNode> ordered = new ArrayList<>();
        closing.stream().filter(ResourceNode::isOnLane).forEach(ordered::add);
        closing.stream().filter(node -> !node.isOnLane()).forEach(ordered::add);
        Cleanup.forEach(ordered, ResourceNode::releaseAndDetach);
    }

    private ResourceNode attach() {
        try (Cleanup cleanup = new Cleanup()) {
            cleanup.add(release);
            synchronized (root) {
                parents.forEach(ResourceNode::checkOpen);
                parents.forEach(parent -> parent.addChild(this));
            }
            cleanup.dismiss();
            return this;
        }
    }

    private boolean isOnLane() {
        return lane != null && this != root;
    }

    /** The youngest child goes first. */
    private void mark(Set<ResourceNode> closing) {
        closed = true;
        List<ResourceNode> dependants = children == null ? List.of() : new ArrayList<>(children);
        for (int i = dependants.size() - 1; i >= 0; i--) {
            dependants.get(i).mark(closing);
        }
        closing.add(this);
    }

    private void releaseAndDetach() {
        if (isOnLane()) {
            requireNonNull(lane).run(() -> {
                if (!released) {
                    released = true;
                    release.run();
                }
            });
        } else {
            release.run();
        }
        synchronized (root) {
            parents.forEach(parent -> parent.removeChild(this));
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
