package io.jrxe.tools.common;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The TCP connection over which the ping-pong and perftest programs meet. */
public final class TcpChannel implements SideChannel, AutoCloseable {
    private static final int MAX_MESSAGE = 256;

    private final SocketChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final InetSocketAddress remote;
    private final ByteBuffer input = ByteBuffer.allocate(MAX_MESSAGE);
    private Duration timeout = Timeouts.FIRST_ANSWER;
    private boolean ended;

    private TcpChannel(SocketChannel socket) throws IOException {
        this.socket = socket;
        remote = (InetSocketAddress) socket.getRemoteAddress();
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
        selector = Selector.open();
        key = socket.register(selector, 0);
    }

    public static TcpChannel connect(InetSocketAddress server, @Nullable InetAddress source)
            throws InterruptedException {
        try {
            SocketChannel socket = SocketChannel.open();
            if (source != null) {
                bind(socket, source);
            }
            // A connect that fails closes the socket.
            socket.socket().connect(server, (int) Timeouts.FIRST_ANSWER.toMillis());
            return new TcpChannel(socket);
        } catch (IOException e) {
            Timeouts.checkInterrupt();
            throw new Failure("cannot connect to " + Addresses.text(server) + " over TCP", e);
        }
    }

    /** Waits for one client. */
    public static TcpChannel accept(InetSocketAddress local, Runnable onListening) throws InterruptedException {
        try (ServerSocketChannel listener = ServerSocketChannel.open()) {
            listener.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(local);
            onListening.run();
            return new TcpChannel(listener.accept());
        } catch (IOException e) {
            Timeouts.checkInterrupt();
            throw new Failure(
                    "cannot listen on TCP port " + local.getPort() + " of " + Addresses.text(local.getAddress()), e);
        }
    }

    public InetAddress localAddress() {
        return socket.socket().getLocalAddress();
    }

    public InetAddress remoteAddress() {
        return remote.getAddress();
    }

    @Override
    public String name() {
        return Addresses.text(remote);
    }

    @Override
    public void write(byte[] message) throws InterruptedException {
        try {
            ByteBuffer output = ByteBuffer.wrap(message);
            long deadline = System.nanoTime() + timeout.toNanos();
            while (socket.write(output) >= 0 && output.hasRemaining()) {
                if (!await(SelectionKey.OP_WRITE, deadline)) {
                    throw Timeouts.silence(this, timeout);
                }
            }
        } catch (IOException e) {
            Timeouts.checkInterrupt();
            throw Timeouts.departure(this);
        }
    }

    @Override
    public byte[] read(int length) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (fill() < length) {
            if (ended) {
                throw Timeouts.departure(this);
            }
            if (!await(SelectionKey.OP_READ, deadline)) {
                throw Timeouts.silence(this, timeout);
            }
        }
        timeout = Timeouts.SILENCE;
        byte[] message = new byte[length];
        input.flip().get(message).compact();
        return message;
    }

    @Override
    public boolean hasInput() {
        return fill() > 0;
    }

    @Override
    public boolean hasLeft() {
        fill();
        return ended;
    }

    /** The word with which the Linux programs end their exchange. */
    public static byte[] done() {
        return "done\0".getBytes(StandardCharsets.US_ASCII);
    }

    /** Says the last word, and gives the peer a moment to hang up too: until then it may need our queue pairs. */
    public void hangUp(byte[] lastWord) throws InterruptedException {
        try {
            socket.write(ByteBuffer.wrap(lastWord));
            socket.shutdownOutput();
        } catch (IOException e) {
            return; // Stock perftest closes without reading, which resets the connection.
        }
        long deadline = System.nanoTime() + Timeouts.CLOSE.toNanos();
        while (!hasLeft() && await(SelectionKey.OP_READ, deadline)) {
            input.clear();
        }
    }

    @Override
    public void close() throws IOException {
        try (socket) {
            selector.close();
        }
    }

    private static void bind(SocketChannel socket, InetAddress source) throws IOException {
        try {
            socket.bind(new InetSocketAddress(source, 0));
        } catch (IOException e) {
            socket.close();
            throw new Failure("cannot bind to " + Addresses.text(source), e);
        }
    }

    private int fill() {
        try {
            ended = ended || socket.read(input) < 0;
        } catch (IOException e) {
            ended = true;
        }
        return input.position();
    }

    private boolean await(int operation, long deadline) throws InterruptedException {
        long leftMs = (deadline - System.nanoTime()) / 1_000_000;
        if (leftMs <= 0) {
            return false;
        }
        try {
            key.interestOps(operation);
            selector.select(ready -> {}, leftMs);
        } catch (IOException e) {
            throw new Failure("cannot wait for " + name(), e);
        }
        Timeouts.checkInterrupt();
        return true;
    }
}
