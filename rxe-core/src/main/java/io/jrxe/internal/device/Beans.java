package io.jrxe.internal.device;

import io.jrxe.internal.capture.PcapWriter;
import io.jrxe.internal.jmx.StackBean;
import io.jrxe.verbs.Counter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What JMX shows of a stack and its devices. */
final class Beans {
    private Beans() {}

    static StackBean ofStack(RxeContext rxe) {
        StackBean bean = new StackBean("A jrxe stack");
        for (Counter counter : Counter.values()) {
            bean.counter(counter.label(), () -> rxe.counter(counter));
        }
        bean.counter("message_memory_used", () -> rxe.messageBudget.used());
        bean.counter("message_memory_limit", () -> rxe.messageBudget.total());
        bean.counter("stream_memory_used", () -> rxe.receiveBudget.total() - rxe.receiveBudget.left());
        bean.counter("stream_memory_limit", rxe.receiveBudget::total);
        return bean;
    }

    static StackBean ofDevice(DeviceContext device) {
        StackBean bean = new StackBean("A jrxe device");
        for (Counter counter : Counter.values()) {
            bean.counter(counter.label(), () -> device.counter(counter));
        }
        AtomicReference<@Nullable PcapWriter> capture = device.rxe.jmxCapture;
        return bean.listing("queuePairs", "One line for each queue pair", device::queuePairs)
                .listing("regions", "One line for each memory region", device::regions)
                .action(
                        "startCapture",
                        "Writes the packets of this device's whole stack to a new pcap file",
                        List.of("file"),
                        arguments -> start(
                                device.rxe,
                                capture,
                                Path.of((String) arguments[0]).toAbsolutePath()))
                .action("stopCapture", "Completes that file", List.of(), none -> stop(device.rxe, capture));
    }

    /** A slip in a console must not cost a file. */
    private static String start(RxeContext rxe, AtomicReference<@Nullable PcapWriter> capture, Path file) {
        synchronized (capture) {
            if (capture.get() != null) {
                throw new IllegalStateException("a capture is running: call stopCapture first");
            }
            try {
                capture.set(rxe.startCapture(Files.createFile(file)));
            } catch (IOException e) {
                throw new IllegalArgumentException("cannot create " + file + ": " + e, e);
            }
        }
        return "capturing to " + file;
    }

    private static String stop(RxeContext rxe, AtomicReference<@Nullable PcapWriter> capture) {
        PcapWriter writer = capture.getAndSet(null);
        if (writer == null) {
            return "no capture was running";
        }
        rxe.stopCapture(writer);
        return "stopped; " + writer.leftOut() + " packets were left out";
    }
}
