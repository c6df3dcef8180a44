package io.jrxe.bench.calls;

import static java.net.StandardSocketOptions.TCP_NODELAY;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The JDK's blocking TCP sockets, with direct buffers and without Nagle's delay. */
record OnSockets(Load load) implements Transport {
    private static final int BACKLOG = 1024;

    @Override
    public void serve() throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open().bind(SERVER, BACKLOG);
        ByteBuffer content = load.newReply();
        Threads.start(() -> {
            while (true) {
                answer(listener.accept().setOption(TCP_NODELAY, true), content);
            }
        });
    }

    @Override
    public Connection connect() throws IOException {
        SocketChannel server = SocketChannel.open(SERVER).setOption(TCP_NODELAY, true);
        ByteBuffer request = load.newRequest();
        ByteBuffer expected = load.newReply();
        ByteBuffer inbox = ByteBuffer.allocateDirect(load.bytes());
        for (int i = 1; i < load.inFlight(); i++) {
            write(server, request);
        }
        return () -> {
            write(server, request);
            read(server, load.spoil(inbox));
            load.check(inbox, expected);
        };
    }

    private void answer(SocketChannel client, ByteBuffer content) {
        ByteBuffer request = load.newRequest();
        ByteBuffer reply = load.shape() == Shape.FETCH ? content.duplicate() : request;
        Threads.start(load.shape(), () -> {
            while (true) {
                read(client, request);
                write(client, reply);
            }
        });
    }

    private static void write(SocketChannel to, ByteBuffer all) throws IOException {
        for (all.clear(); all.hasRemaining(); ) {
            to.write(all);
        }
    }

    private static void read(SocketChannel from, ByteBuffer all) throws IOException {
        for (all.clear(); all.hasRemaining(); ) {
            if (from.read(all) < 0) {
                throw new EOFException();
            }
        }
        all.flip();
    }
}
