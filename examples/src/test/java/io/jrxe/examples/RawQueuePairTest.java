package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
@NeedsRocePort
class RawQueuePairTest {
    @Test
    void theSenderGoesBackToPsn5(@TempDir Path folder) throws IOException, InterruptedException {
        Process receiver = Jvm.start(RawQueuePair.class, "receive", "127.0.0.2", "127.0.0.1", folder + "/in.pcap");
        Process sender = Jvm.start(RawQueuePair.class, "send", "127.0.0.1", "127.0.0.2", folder + "/out.pcap");
        try {
            String receiverQpn = qpnOf(receiver);
            type(qpnOf(sender), receiver);
            type(receiverQpn, sender);

            assertThat(Jvm.output(sender)).last().asString().contains("sq-psn 8 ", "resent-pkts 3 ", "sends 1 ");
            assertThat(Jvm.output(receiver)).last().asString().contains("rq-psn 8 ", "recvs 1");
        } finally {
            sender.destroyForcibly().waitFor();
            receiver.destroyForcibly().waitFor();
        }
    }

    private static String qpnOf(Process end) {
        return Jvm.output(end).findFirst().orElseThrow().replaceAll("Our QPN is (\\w+),.*", "$1");
    }

    private static void type(String qpn, Process end) throws IOException {
        end.outputWriter(UTF_8).append(qpn).append('\n').flush();
        assertThat(Jvm.output(end).findFirst()).contains("Posted");
    }
}
