package io.jrxe.bench.run;

import java.util.List;

/** What joins the two sides of a measurement. */
public interface Network {
    Network LOOPBACK = new OnLoopback(true);
    Network UNPINNED_LOOPBACK = new OnLoopback(false);

    String address(Side side);

    /** Starts a command at one end. */
    Child start(Side side, List<String> command);

    /** Two addresses of this host. If pinned, each side is held to a CPU of its own. */
    record OnLoopback(boolean pinned) implements Network {
        @Override
        public String address(Side side) {
            return side.address();
        }

        @Override
        public Child start(Side side, List<String> command) {
            return pinned ? side.start(command) : Child.start(command);
        }
    }
}
