package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** What the other tests against Linux take for granted. */
@AgainstLinux
class PeerLinuxTest {
    @Test
    void ourSideHasNoPrivileges() throws IOException {
        assertThat(Files.readString(Path.of("/proc/self/status")))
                .containsPattern("Uid:\\s+65534")
                .containsPattern("CapEff:\\s+0{16}");
    }

    @Test
    @AtEachMtu
    void rxeFollowsTheLinkMtu(LinuxPeer linux) {
        assertThat(linux.run("ibv_devinfo"))
                .containsPattern("active_mtu:\\s+" + (linux.linkMtu() == 9000 ? 4096 : 1024));
    }

    @Test
    void aKilledProgramStopsListening(LinuxPeer linux) {
        Program server = linux.start("rping -s");
        linux.awaitCmListener(7174);
        server.close();
        assertThat(server.awaitStatus()).isEqualTo(137);
        linux.run("while rdma resource show cm_id | grep -q LISTEN; do sleep 0.05; done");
    }
}
