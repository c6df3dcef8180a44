package io.jrxe.tools.common;

/** The other end of a command, as far as a wait needs to know it. */
public interface Peer {
    /** Its address, for messages. */
    String name();

    /** Whether it is known to have gone. Never blocks. */
    boolean hasLeft();

    /** A peer that would go without telling. */
    static Peer unwatched(String name) {
        return new Peer() {
            @Override
            public String name() {
                return name;
            }

            @Override
            public boolean hasLeft() {
                return false;
            }
        };
    }
}
