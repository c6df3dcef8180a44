package io.jrxe.internal.wire;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rules in their order. Thread safe, and their predicates run one at a time, so those may count. */
public final class FaultRules {
    private final List<FaultRule> rules = new ArrayList<>();
    private volatile boolean any;

    public boolean isEmpty() {
        return !any;
    }

    /** Returns what ends the rule. */
    public synchronized Runnable add(FaultRule rule) {
        rules.add(rule);
        any = true;
        return () -> remove(rule);
    }

    /** The first rule that chooses the packet. One that holds once is spent by this. */
    public synchronized @Nullable FaultRule ruleFor(WirePacket packet) {
        for (FaultRule rule : rules) {
            if (rule.chooses.test(packet)) {
                if (rule.once) {
                    remove(rule);
                }
                return rule;
            }
        }
        return null;
    }

    private synchronized void remove(FaultRule rule) {
        rules.remove(rule);
        any = !rules.isEmpty();
    }
}
