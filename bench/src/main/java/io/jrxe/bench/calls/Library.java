package io.jrxe.bench.calls;

import io.jrxe.netty.RdmaServerSocketChannel;
import io.jrxe.netty.RdmaSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;

/** What a load can run on. */
public enum Library {
    ENDPOINT("Endpoint"),
    SOCKETS("JDK sockets"),
    NETTY("Netty TCP"),
    CHANNEL("Channel");

    private final String title;

    Library(String title) {
        this.title = title;
    }

    public String title() {
        return title;
    }

    public Transport open(Load load) {
        return switch (this) {
            case ENDPOINT -> new OnEndpoints(load);
            case SOCKETS -> new OnSockets(load);
            case NETTY -> new OnNetty(load, EpollServerSocketChannel.class, EpollSocketChannel.class);
            case CHANNEL -> new OnNetty(load, RdmaServerSocketChannel.class, RdmaSocketChannel.class);
        };
    }
}
