package io.jrxe.verbs;

import io.jrxe.internal.capture.PcapWriter;
import io.jrxe.internal.device.RxeContext;
import java.io.UncheckedIOException;

/**
 * A pcap file that is being written. A socket hides the IP and UDP headers, so they are rebuilt, with the IPv4 id that
 * makes each ICRC valid; the traffic class and hop limit of received packets are not the real ones. Thread safe.
 */
public final class Capture implements AutoCloseable {
    private final RxeContext rxe;
    private final PcapWriter writer;

    Capture(RxeContext rxe, PcapWriter writer) {
        this.rxe = rxe;
        this.writer = writer;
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
        rxe.stopCapture(writer);
    }
}
