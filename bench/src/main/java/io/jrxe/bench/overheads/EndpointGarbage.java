package io.jrxe.bench.overheads;

import com.sun.management.ThreadMXBean;
import io.jrxe.bench.calls.Connection;
import io.jrxe.bench.calls.Library;
import io.jrxe.bench.calls.Load;
import io.jrxe.bench.calls.Server;
import io.jrxe.bench.calls.Shape;
import io.jrxe.bench.run.Child;
import io.jrxe.bench.run.Findings;
import io.jrxe.bench.run.Sample;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What all the threads of a client allocate for an echo. Its server is another JVM, so that only one side counts. */
public final class EndpointGarbage {
    private static final String BYTES = "bytes";
    private static final Duration WARM_UP = Duration.ofSeconds(4);
    private static final Duration MEASURE = Duration.ofSeconds(1);

    private EndpointGarbage() {}

    static void measure(Findings findings) throws InterruptedException {
        for (int size : List.of(64, 4096)) {
            measure(findings, "blocking", new Load(Shape.ECHO, 1, size));
            measure(findings, "`sendAsync` and `receive`", new Load(Shape.PIPELINE, 1, size));
        }
    }

    private static void measure(Findings findings, String style, Load load) throws InterruptedException {
        try (Child server = Child.start(Child.java(List.of(), Server.class, Library.ENDPOINT, load))) {
            server.await(Server.READY);
            try (Child client = Child.start(Child.java(List.of(), EndpointGarbage.class, load))) {
                findings.note(
                        "`Endpoint` echoes of " + load.bytes() + " B, " + style + ": bytes beside the message",
                        Sample.of(Double.parseDouble(client.await(BYTES)) - load.bytes()));
            }
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Connection connection = Library.ENDPOINT.open(Load.parse(arguments[0])).connect();
        Calls.count(connection, WARM_UP);
        Map<Long, Long> before = allocatedByThread();
        long echoes = Calls.count(connection, MEASURE);
        double bytes = allocatedByThread().entrySet().stream()
                .mapToLong(thread -> Math.max(0, thread.getValue() - before.getOrDefault(thread.getKey(), 0L)))
                .sum();
        System.out.println(BYTES + " " + bytes / echoes);
    }

    private static Map<Long, Long> allocatedByThread() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Map<Long, Long> bytes = new HashMap<>();
        for (long id : threads.getAllThreadIds()) {
            bytes.put(id, threads.getThreadAllocatedBytes(id));
        }
        return bytes;
    }
}
