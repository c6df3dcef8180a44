package io.jrxe.bench.run;

import java.util.List;

/** What joins the two sides of a measurement. */
public interface Network {
    Network LOOPBACK = new Network() {
        @Override
        public String address(Side side) {
            return side.address();
        }

        @Override
        public Child start(Side side, List<String> command) {
            return side.start(command);
        }
    };

    String address(Side side);

    /** Starts a command at one end. */
    Child start(Side side, List<String> command);
}
