package io.jrxe.tools.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** SENDs, WRITEs and READs between jrxe and Linux while packets overtake each other in both directions. */
@AgainstLinux
@Tag("recovery")
class ReorderingLinuxTest {
    private static final String[] OPERATIONS = {"send", "write", "read"};
    private static final int MESSAGES = 16;
    private static final int SIZE = 128 << 10;
    private static final int LATE_PERCENT = 5;
    private static final int LATE_MS = 3;
    private static final int FIRST_PRIVATE_OPCODE = 0xc0;

    @ParameterizedTest(name = "jrxe is the requester: {0}, {1}% lost")
    @CsvSource({"true, 0", "false, 0", "true, 2", "false, 2"})
    void everyByteArrivesAndLinuxGetsOnlyStandardPackets(boolean jrxeRequests, int lostPercent, LinuxPeer linux)
            throws IOException {
        linux.reorderPackets(LATE_PERCENT, LATE_MS);
        if (lostPercent > 0) {
            linux.losePackets(lostPercent);
        }
        Bulk bulk = new Bulk(linux, jrxeRequests, LATE_PERCENT + "% late, " + lostPercent + "% lost");
        Path wire = linux.captureReordered(() -> bulk.run(bulk.timeoutForLoss(), MESSAGES, SIZE, OPERATIONS));

        for (String operation : OPERATIONS) {
            InetAddress source = jrxeRequests != operation.equals("read") ? linux.local() : linux.address();
            assertThat(overtaken(CapturedPacket.from(source, wire), operation))
                    .as("%s packets that were overtaken", operation)
                    .isPositive();
        }
        if (lostPercent > 0) {
            assertThat(linux.lostPackets()).as("packets that were lost").isPositive();
        }
        assertThat(CapturedPacket.from(linux.local(), wire))
                .as("what Linux got")
                .filteredOn(packet -> packet.opcode() >= FIRST_PRIVATE_OPCODE || packet.isEmptyWrite())
                .isEmpty();
    }

    /** Counts the PSNs that first appear after a later one. A resend is no first, since the capture precedes the loss. */
    private static int overtaken(List<CapturedPacket> packets, String operation) {
        Set<Integer> seen = new HashSet<>();
        CapturedPacket newest = null;
        int count = 0;
        for (CapturedPacket packet : packets) {
            if (packet.carries().equals(operation) && seen.add(packet.psn())) {
                if (newest != null && packet.precedes(newest)) {
                    count++;
                } else {
                    newest = packet;
                }
            }
        }
        return count;
    }
}
