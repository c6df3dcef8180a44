package io.jrxe.internal.endpoint;

import io.jrxe.internal.Internals;
import io.jrxe.verbs.ProtectionDomain;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/**
 * Divides a domain among groups of peers: the clients of one listener, or one server that we dial. A subdomain's regions
 * outlive its connections, so none is ever closed here. One that is empty, and that nobody refers to, is forgotten. Thread
 * safe; its monitor is a leaf.
 */
public final class Subdomains {
    private final ProtectionDomain parent;
    private final Map<Object, WeakReference<ProtectionDomain>> byGroup = new HashMap<>();
    private int sweepAt;

    Subdomains(ProtectionDomain parent) {
        this.parent = parent;
    }

    static ProtectionDomain createIn(ProtectionDomain parent) {
        return Internals.NEW_SUBDOMAIN.of(parent);
    }

    public synchronized ProtectionDomain of(Object group) {
        WeakReference<ProtectionDomain> known = byGroup.get(group);
        ProtectionDomain domain = known == null ? null : known.get();
        if (domain == null || Internals.DOMAIN_NODE.of(domain).isClosed()) {
            if (byGroup.size() >= sweepAt) {
                byGroup.values().removeIf(reference -> reference.refersTo(null));
                sweepAt = 2 * byGroup.size() + 1;
            }
            domain = createIn(parent);
            byGroup.put(group, new WeakReference<>(domain));
        }
        return domain;
    }
}
