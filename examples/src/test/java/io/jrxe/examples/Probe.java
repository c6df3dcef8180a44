package io.jrxe.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * The program of {@code testing/deploy}: an echo with no networking option set. Each line of its input is a command, and
 * gets one line back: "ok MS" or "failed MS CAUSE".
 */
final class Probe {
    static final Duration WAIT = Duration.ofSeconds(10);

    /** A way to serve echoes, and to ask for them. */
    interface Transport {
        AutoCloseable listen(InetSocketAddress at) throws Exception;

        /** From any address, if that is null. */
        Line connect(InetSocketAddress to, InetSocketAddress from) throws Exception;
    }

    interface Line {
        void send(byte[] bytes) throws Exception;

        /** Some or all of an echo. */
        byte[] receive() throws Exception;
    }

    private final Transport transport;
    private AutoCloseable listener;
    private Line line;

    private Probe(String kind) {
        transport = kind.equals("endpoint")
                ? new ProbeOnEndpoints()
                : kind.startsWith("grpc")
                        ? new ProbeOnGrpc(kind.endsWith("tcp"))
                        : new ProbeOnNetty(kind.equals("tcp"));
    }

    public static void main(String[] kind) throws IOException {
        Probe probe = new Probe(kind[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String command = input.readLine(); command != null; command = input.readLine()) {
            long startNs = System.nanoTime();
            String failure = null;
            try {
                probe.obey(command.split(" ", -1));
            } catch (Exception e) {
                failure = e.toString().replace('\n', ' ');
            }
            long ms = (System.nanoTime() - startNs) / 1_000_000;
            System.out.println(failure == null ? "ok " + ms : "failed " + ms + " " + failure);
        }
        Runtime.getRuntime().halt(0);
    }

    private void obey(String[] words) throws Exception {
        switch (words[0]) {
            case "listen" -> listener = transport.listen(address(words[1], words[2]));
            case "unlisten" -> listener.close();
            case "connect" ->
                line = transport.connect(address(words[1], words[2]), words.length > 3 ? address(words[3], "0") : null);
            case "echo" -> echo(Integer.parseInt(words[1]));
            case "await" -> line.receive();
            case "share" -> share(address(words[1], words[2]));
            default -> throw new IllegalArgumentException(words[0]);
        }
    }

    /** In capitals, which the gRPC example's service leaves as they are. */
    private void echo(int length) throws Exception {
        byte[] sent = new byte[length];
        SplittableRandom random = new SplittableRandom(length);
        for (int i = 0; i < length; i++) {
            sent[i] = (byte) random.nextInt('A', 'Z' + 1);
        }
        line.send(sent);
        ByteArrayOutputStream got = new ByteArrayOutputStream();
        while (got.size() < length) {
            got.write(line.receive());
        }
        if (!Arrays.equals(got.toByteArray(), sent)) {
            throw new IllegalStateException("the wrong bytes came back");
        }
    }

    /** Asks for a port with a plain socket, in both of the ways that Linux has to share one. */
    private void share(InetSocketAddress at) throws IOException {
        try (NetworkChannel socket = transport instanceof ProbeOnNetty netty && netty.tcp
                ? ServerSocketChannel.open()
                : DatagramChannel.open()) {
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true)
                    .setOption(StandardSocketOptions.SO_REUSEPORT, true)
                    .bind(at);
        }
    }

    private static InetSocketAddress address(String host, String port) {
        return host.equals("any")
                ? new InetSocketAddress(Integer.parseInt(port))
                : new InetSocketAddress(host, Integer.parseInt(port));
    }
}
