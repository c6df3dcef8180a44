package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that share a host, with no option for their devices. */
@Tag("long")
class TwoServersTest {
    @RegisterExtension
    final Commands jrxe = new Commands();

    @BeforeEach
    void requireNamespaces() {
        jrxe.requireNamespace("ip link add type veth");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-R"})
    void serversThatDifferOnlyInTheirPortBothServe(String mode) {
        String output = jrxe.inNamespace("""
                run="ib_write_bw -n 10 --warm-up 0 %s"
                serve $run -p 20001 -s 1001
                serve $run -p 20002 -s 1002
                jrxe $run -p 20002 -s 1002 127.0.0.1 &
                jrxe $run -p 20001 -s 1001 127.0.0.1
                wait $!
                """.formatted(mode)).succeeds();
        assertThat(output).containsPattern("\n 1001 +10 ").containsPattern("\n 1002 +10 ");
    }

    @Test
    void aClientOfAnotherHostDoesWithoutItsUdpPort() {
        String output = jrxe.inNamespace("""
                exec 3< <(unshare --net bash -c 'echo $$; exec sleep 100'); read -r far <&3
                ip link add near type veth peer name far netns $far
                ip addr add 198.51.100.1/24 dev near; ip link set near up
                nsenter -t $far -n bash -c 'ip addr add 198.51.100.2/24 dev far; ip link set far up'
                serve rping -s -a 198.51.100.1
                java=(nsenter -t $far -n "${java[@]}"); serve rping -s -a 198.51.100.2; java=("${java[@]:4}")
                jrxe rping -c -a 198.51.100.2 -C 1 -v
                """).succeeds();
        assertThat(output).contains("rdma-ping-0");
    }

    @Test
    void aServerSaysAtItsStartThatLinuxCannotReachIt() {
        String output = jrxe.inNamespace("""
                ip addr add 198.51.100.1/32 dev lo
                serve rping -s
                jrxe ib_write_bw &
                jrxe rping -s -p 7175 &
                wait
                """)
                .awaitOutput("(?s)(?=.*Waiting)(?=.*Only jrxe[^\\n]*\\n).*")
                .group();
        assertThat(output)
                .containsPattern(
                        "ib_write_bw: UDP port 4791 is taken on 198.51.100.1, so the peer must be jrxe.*network namespace")
                .containsPattern("Only jrxe can reach port 7175, and not Linux.*4791");
    }
}
