package io.jrxe.verbs;

import io.jrxe.internal.link.PcapWriter;
import io.jrxe.internal.work.Scheduler;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/**
 * A pcap file that is being written. A socket hides the IP and UDP headers, so they are rebuilt, with the IPv4 id that
 * makes each ICRC valid; the traffic class and hop limit of received packets are not the real ones. Thread safe.
 */
public final class Capture implements AutoCloseable {
    final PcapWriter writer;

    private final Rxe rxe;
    private final Path file;

    private Capture(Rxe rxe, Path file, PcapWriter writer) {
        this.rxe = rxe;
        this.file = file;
        this.writer = writer;
    }

    static Capture start(Rxe rxe, Path file) throws IOException {
        Scheduler clock = rxe.environment.scheduler();
        long epochNs = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis()) - clock.nanoTime();
        OutputStream out = Files.newOutputStream(file);
        Capture capture =
                new Capture(rxe, file, new PcapWriter(out, rxe.logExecutor, () -> epochNs + clock.nanoTime()));
        try {
            rxe.registry.add(capture);
        } catch (IllegalStateException e) {
            out.close();
            throw e;
        }
        rxe.devices().forEach(Device::followCaptures);
        return capture;
    }

    /** How many packets are not in the file, because they came faster than the disk took them. */
    public long packetsLeftOut() {
        return writer.leftOut();
    }

    /**
     * Ends the capture and completes the file.
     *
     * @throws UncheckedIOException if any of it could not be written
     */
    @Override
    public void close() {
        try {
            writer.close();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write the capture " + file + ": " + e.getMessage(), e);
        } finally {
            rxe.registry.remove(this);
            rxe.devices().forEach(Device::followCaptures);
        }
    }
}
