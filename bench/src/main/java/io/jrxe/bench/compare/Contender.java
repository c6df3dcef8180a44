package io.jrxe.bench.compare;

import java.util.Locale;

enum Contender {
    FLOOR("UDP floor"),
    JRXE("jrxe"),
    NETTY("Netty TCP"),
    AERON("Aeron"),
    UCX("UCX, TCP"),
    FABRIC_TCP("libfabric, tcp"),
    FABRIC_RXD("libfabric, rxd");

    private final String title;

    Contender(String title) {
        this.title = title;
    }

    String title() {
        return title;
    }

    /** The name on the command line. */
    String word() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** libfabric's one benchmark keeps a single message in flight and reports a mean, so its figures are marked. */
    boolean isPingPongOnly() {
        return this == FABRIC_TCP || this == FABRIC_RXD;
    }
}
