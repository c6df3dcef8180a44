package io.jrxe.tools.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.jrxe.tools.Commands;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@AgainstLinux
class PingPongLinuxTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @ParameterizedTest
    @EnumSource
    @AtEachMtu
    void reliableMessagesOfSeveralPackets(Role role, LinuxPeer linux) {
        linux.withoutGaps(() -> check(role.start(jrxe, linux, "ibv_rc_pingpong -g 1 -n 50 -c -s 4097")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"ibv_uc_pingpong -s 4097", "ibv_ud_pingpong", "ibv_srq_pingpong -q 5", "ibv_rc_pingpong -e"})
    void inBothRoles(String program, LinuxPeer linux) {
        for (Role role : Role.values()) {
            check(role.start(jrxe, linux, program + " -g 1 -n 50 -c"));
        }
    }

    @Test
    void overIpv6(LinuxPeer linux) {
        for (String program : new String[] {"ibv_rc_pingpong", "ibv_ud_pingpong"}) {
            String line = program + " -g 2 -n 50 -c";
            check(Role.SERVER.start(
                    jrxe, linux, line + " --device " + linux.local6().getHostAddress(), line + " %s"));
        }
    }

    private static void check(Commands.Ends ends) {
        assertThat(ends.succeed()).contains("50 iters in");
        assertThat(ends.server().output()).contains("50 iters in").doesNotContain("invalid data");
    }
}
