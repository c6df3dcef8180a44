package io.jrxe.cma;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the exceptions that workers log, and fails a test that did not expect them. */
final class ErrorLog extends Handler implements AutoCloseable {
    private final Logger logger = Logger.getLogger("io.jrxe");
    private final Queue<Throwable> thrown = new ConcurrentLinkedQueue<>();

    ErrorLog() {
        logger.addHandler(this);
        logger.setUseParentHandlers(false);
    }

    List<Throwable> drain() {
        List<Throwable> all = new ArrayList<>(thrown);
        thrown.clear();
        return all;
    }

    @Override
    public void publish(LogRecord record) {
        if (record.getThrown() != null) {
            thrown.add(record.getThrown());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        logger.removeHandler(this);
        logger.setUseParentHandlers(true);
        assertThat(drain()).as("logged exceptions").isEmpty();
    }
}
