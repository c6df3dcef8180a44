package io.jrxe.tools.demo;

import io.jrxe.tools.Jrxe;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Timeouts;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Another JVM that runs {@code jrxe demo}, and cannot outlive this one. */
final class SecondJvm implements AutoCloseable {
    private final Process process;

    private SecondJvm(Process process) {
        this.process = process;
    }

    static SecondJvm start(String flag) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        try {
            return new SecondJvm(new ProcessBuilder(
                            java,
                            "-XX:+UseSerialGC",
                            "--enable-native-access=ALL-UNNAMED",
                            "-cp",
                            System.getProperty("java.class.path"),
                            Jrxe.class.getName(),
                            "demo",
                            flag)
                    .redirectErrorStream(true)
                    .start());
        } catch (IOException e) {
            throw new Failure("cannot start a second JVM", e);
        }
    }

    /** For the second JVM to call: its input closes when the first one ends, even by SIGKILL. */
    static void endWithParent() {
        Thread command = Thread.currentThread();
        daemon("jrxe-parent-watch", () -> {
            try {
                System.in.transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
                // As good as the end of the input.
            }
            command.interrupt();
        });
    }

    long pid() {
        return process.pid();
    }

    /** Waits for a line that is a number. Anything before it is the JVM's chatter, or the reason that none will come. */
    int awaitNumber() throws InterruptedException {
        FutureTask<Integer> number = new FutureTask<>(this::readNumber);
        daemon("jrxe-child-output", number);
        try {
            return number.get(Timeouts.SILENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new Failure(
                    "the second JVM failed: " + String.valueOf(e.getCause()).replaceFirst("^\\S+: ", ""));
        } catch (TimeoutException e) {
            throw new Failure("the second JVM did not start in " + Timeouts.SILENCE.toSeconds() + " s");
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    private int readNumber() throws IOException {
        BufferedReader output = process.inputReader(Charset.defaultCharset());
        String last = "it printed nothing";
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.matches("\\d{1,9}")) {
                return Integer.parseInt(line);
            }
            last = line;
        }
        throw new IOException(last);
    }

    private static void daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }
}
