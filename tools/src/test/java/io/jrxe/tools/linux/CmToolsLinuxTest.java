package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import io.jrxe.tools.common.Addresses;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@AgainstLinux
class CmToolsLinuxTest {
    private static final String GROUP = "mckey -m 239.1.2.3 -b ";

    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @CsvSource({
        "ucmatose -c 3 -S 5000, ucmatose -c 3 -S 5000 -t 32 -s %s, data transfers complete",
        "udaddy -c 2, udaddy -c 2 -s %s, data transfers complete",
        "rdma_server, rdma_client -s %s, end 0"
    })
    void inBothRoles(String server, String client, String said, LinuxPeer linux) {
        for (Role role : Role.values()) {
            Commands.Ends ends = role.start(jrxe, linux, server, client);
            assertThat(ends.succeed()).contains(said);
            assertThat(ends.server().output()).contains(said);
        }
    }

    @Test
    void weSendToAGroup(LinuxPeer linux) {
        Program receiver = linux.start(GROUP + Addresses.text(linux.address()));
        receiver.awaitOutput("joined");
        jrxe.start(GROUP + Addresses.text(linux.local()) + " -s").succeeds();
        assertThat(receiver.succeeds()).contains("data transfers complete");
    }

    @Test
    void weReceiveFromAGroup(LinuxPeer linux) {
        Program receiver = jrxe.start(GROUP + Addresses.text(linux.local()));
        receiver.awaitOutput("joined");
        // At normal priority it exits before its sends have left.
        linux.run("chrt -i 0 " + GROUP + Addresses.text(linux.address()) + " -s");
        assertThat(receiver.succeeds()).contains("data transfers complete");
    }
}
