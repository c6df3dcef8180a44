package io.jrxe.tools.demo;

import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * Both ends of the link on the JDK's blocking TCP sockets, with direct buffers and without Nagle's delay. Each call
 * starts with a message, whose first byte says what is wanted. Zero asks for an echo.
 */
final class SocketLink implements Link, AutoCloseable {
    private static final byte WRITE = 1;
    private static final byte READ = 2;

    private final SocketChannel channel;
    private final ByteBuffer message = ByteBuffer.allocateDirect(MESSAGE_BYTES);

    private SocketLink(SocketChannel channel) throws IOException {
        this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    /** Answers one client until the connection ends. */
    static void serve(ServerSocketChannel listener) throws IOException {
        ByteBuffer region = ByteBuffer.allocateDirect(REGION_BYTES);
        try (SocketLink client = new SocketLink(listener.accept())) {
            while (true) {
                byte wanted = client.receive(client.message).get(0);
                if (wanted == WRITE) {
                    client.receive(region);
                }
                client.send(wanted == READ ? region : client.message);
            }
        }
    }

    static SocketLink connect(InetSocketAddress server) throws IOException {
        return new SocketLink(SocketChannel.open(server));
    }

    @Override
    public ByteBuffer echo(ByteBuffer ping) throws IOException {
        send(ping);
        return receive(message);
    }

    @Override
    public void write(ByteBuffer from) throws IOException {
        send(message.put(0, WRITE));
        send(from);
        receive(message);
    }

    @Override
    public void read(ByteBuffer into) throws IOException {
        send(message.put(0, READ));
        receive(into);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    private void send(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
        bytes.clear();
    }

    private ByteBuffer receive(ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            if (channel.read(into) < 0) {
                throw new EOFException("the other JVM has left");
            }
        }
        return into.clear();
    }
}
