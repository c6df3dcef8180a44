package io.jrxe.tools.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.linux.AgainstLinux;
import io.jrxe.tools.linux.LinuxPeer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Long messages between jrxe and Linux. */
@AgainstLinux
class BulkLinuxTest {
    private static final int MIB = 1 << 20;

    @ParameterizedTest(name = "jrxe is the requester: {0}")
    @ValueSource(booleans = {true, false})
    @Tag("recovery")
    void tenWritesAndTenReadsSurviveLoss(boolean jrxeRequests, LinuxPeer linux) {
        linux.losePackets(2);
        long gapsBefore = linux.counters().get("out_of_seq_request");
        Bulk bulk = new Bulk(linux, jrxeRequests, "2% lost");
        long gapsHere = bulk.run(bulk.timeoutForLoss(), 10, MIB, "write", "read");
        long gaps = jrxeRequests ? linux.counters().get("out_of_seq_request") - gapsBefore : gapsHere;
        assertThat(gaps).as("gaps that the responder saw").isGreaterThan(10);
    }

    @ParameterizedTest(name = "jrxe is the requester: {0}")
    @ValueSource(booleans = {true, false})
    void oneReadOf256MiB(boolean jrxeRequests, LinuxPeer linux) {
        new Bulk(linux, jrxeRequests, "a clean link").run("", 1, 256 * MIB, "read");
    }
}
