package io.jrxe.tools.differential;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.jrxe.tools.Program;
import io.jrxe.tools.linux.LinuxPeer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** {@code verbs-agent.c}, running in the guest. */
final class LinuxAgent implements Agent {
    private static final int PATIENCE_MS = 150_000;

    private final InetAddress address;
    private final Program program;
    private final Socket socket;
    private final BufferedReader answers;

    LinuxAgent(LinuxPeer linux, boolean ipv6) throws IOException {
        address = ipv6 ? linux.address6() : linux.address();
        try (ServerSocket listener = new ServerSocket(0, 1, linux.local())) {
            listener.setSoTimeout(PATIENCE_MS);
            program = linux.start("%s %d %s %d"
                    .formatted(
                            linux.compile(LinuxAgent.class, "verbs-agent", "-libverbs"),
                            ipv6 ? 2 : 1,
                            linux.local().getHostAddress(),
                            listener.getLocalPort()));
            socket = listener.accept();
        }
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(PATIENCE_MS);
        answers = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public String run(String command) {
        try {
            socket.getOutputStream().write((command + "\n").getBytes(US_ASCII));
            String answer = answers.readLine();
            if (answer == null) {
                throw new AssertionError("exit status " + program.awaitStatus() + " from " + program);
            }
            return answer;
        } catch (IOException e) {
            throw new UncheckedIOException(command, e);
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        program.succeeds();
    }
}
