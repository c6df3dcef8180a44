package io.jrxe.bench.calls;

/** What a load can run on. */
public enum Library {
    ENDPOINT("Endpoint"),
    SOCKETS("JDK sockets"),
    NETTY("Netty TCP");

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
            case NETTY -> new OnNetty(load);
        };
    }
}
