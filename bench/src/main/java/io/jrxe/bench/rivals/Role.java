package io.jrxe.bench.rivals;

import io.jrxe.bench.run.Side;
import java.io.IOException;

/** One end of a rival's run, as given on its command line: {@code SIDE WORKLOAD SECONDS}. */
record Role(Side side, Workload workload, Meter meter) {
    static Role parse(String[] arguments) {
        Workload workload = Workload.valueOf(arguments[1]);
        return new Role(Side.valueOf(arguments[0]), workload, new Meter(workload, Integer.parseInt(arguments[2])));
    }

    boolean isClient() {
        return side == Side.CLIENT;
    }

    /** The server says that it is ready; the client waits to be told so. */
    void meet() throws IOException {
        if (!isClient()) {
            System.out.println("ready");
        } else if (System.in.read() < 0) {
            throw new IOException("never told to start");
        }
    }

    /** Notes an arrival, and prints the figures and ends the process once time is up. */
    void arrived(long bytes) {
        if (meter.arrived(bytes, System.nanoTime())) {
            meter.figures().forEach(System.out::println);
            Runtime.getRuntime().halt(0);
        }
    }
}
