package io.jrxe.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Two JVMs on real sockets. That the client exits shows that no thread of ours keeps one alive. */
@EnabledOnOs(OS.LINUX)
class NettyExamplesTest {
    @Test
    void theEchoComesBack() throws Exception {
        assertThat(call(NettyEcho.class, "hello, world")).containsExactly("hello, world");
    }

    @Test
    void grpcStreamsItsAnswers() throws Exception {
        assertThat(call(GrpcLetters.class, "over", "rdma")).containsExactly("OVER", "RDMA");
    }

    private static List<String> call(Class<?> example, String... arguments) throws IOException, InterruptedException {
        Process server = Jvm.start(example);
        try {
            assertThat(Jvm.output(server).findFirst()).contains("Waiting for clients");
            Process client = Jvm.start(example, arguments);
            List<String> lines = Jvm.output(client).toList();
            assertThat(client.waitFor()).as("%s", lines).isZero();
            return lines;
        } finally {
            server.destroyForcibly().waitFor();
        }
    }
}
