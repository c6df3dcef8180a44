package io.jrxe.bench.calls;

import java.io.IOException;
import java.io.OutputStream;

/** The JVM that answers: {@code LIBRARY LOAD}. It ends with its input. */
public final class Server {
    public static final String READY = "ready";

    private Server() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Library.valueOf(arguments[0]).open(Load.parse(arguments[1])).serve();
        System.out.println(READY);
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(0);
    }
}
