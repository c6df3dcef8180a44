package io.jrxe.verbs;

import io.jrxe.internal.device.ResourceNode;
import io.jrxe.internal.memory.Binding;
import io.jrxe.internal.memory.Mw;
import java.util.OptionalInt;

/**
 * A key of its own onto part of a region, granted and withdrawn by work requests ({@code ibv_mw}). See
 * {@link SendRequest#bind}. It answers as of the last bind that was posted. Thread safe.
 */
public final class MemoryWindow implements AutoCloseable {
    final Mw window;

    private final ResourceNode node;

    MemoryWindow(ProtectionDomain domain, Mw window) {

        this.window = window;
        node = domain.device.context.addKey("the window", window, OptionalInt.empty(), false, domain.node);
    }

    /** Its type. */
    public Type type() {
        return window.type2 ? Type.TYPE_2 : Type.TYPE_1;
    }

    /** The R_Key. Each bind changes its low byte. */
    public int key() {
        return window.postedKey();
    }

    /** What a peer needs in order to reach it. It is empty before the first bind. */
    public RemoteRegion remote() {
        Binding binding = window.posted();
        return binding == null
                ? new RemoteRegion(0, key(), 0)
                : new RemoteRegion(binding.iova(), binding.key(), binding.length());
    }

    /** Withdraws and frees it ({@code ibv_dealloc_mw}). */
    @Override
    public void close() {
        node.close();
    }

    /** The kinds of window ({@code ibv_mw_type}). */
    public enum Type {
        /** Works through any queue pair of its domain. It can be bound again at will; a length of 0 unbinds it. */
        TYPE_1,
        /** Works only through the queue pair that bound it, until either side invalidates it. */
        TYPE_2
    }
}
