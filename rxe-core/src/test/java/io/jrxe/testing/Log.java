package io.jrxe.testing;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;

/** Keeps jrxe's log off the console, and for the test. */
public final class Log implements AutoCloseable {
    public final List<String> lines = new CopyOnWriteArrayList<>();
    private final Logger logger = Logger.getLogger("io.jrxe");

    public Log() {
        logger.setFilter(entry -> !lines.add(entry.getMessage()));
    }

    @Override
    public void close() {
        logger.setFilter(null);
    }
}
