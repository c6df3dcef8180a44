package io.jrxe.tools;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A program that a test has started, wherever it runs: what it prints, and how it ends. */
public final class Program implements AutoCloseable {
    private static final long PATIENCE_NS = TimeUnit.SECONDS.toNanos(150);

    private final String name;
    private final StringBuilder output = new StringBuilder();
    private volatile Runnable killer = () -> {};
    private Integer status;
    private long pid;

    public Program(String name) {
        this.name = name;
    }

    /** Starts a process on this side. */
    public static Program spawn(List<String> command) {
        return spawn(new ProcessBuilder(command));
    }

    public static Program spawn(ProcessBuilder builder) {
        try {
            Process process = builder.redirectErrorStream(true).start();
            Program program = new Program(String.join(" ", builder.command()));
            program.killWith(process.toHandle()::destroyForcibly);
            program.pid = process.pid();
            return program.run(() -> {
                program.copyOutput(process.getInputStream());
                return process.onExit().join().exitValue();
            });
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** Of a program from {@link #spawn}. */
    public long pid() {
        return pid;
    }

    /** Sends a signal, such as INT, to a program from {@link #spawn}. */
    public void signal(String signal) {
        assertThat(pid).as("the id of a spawned process").isPositive();
        spawn(List.of("bash", "-c", "kill -" + signal + " " + pid)).succeeds();
    }

    /** Runs the body on a thread of its own. What it returns is the exit status. */
    public Program run(IntSupplier body) {
        Thread thread = new Thread(
                () -> {
                    int result = -1;
                    try {
                        result = body.getAsInt();
                    } finally {
                        exited(result);
                    }
                },
                name);
        thread.setDaemon(true);
        thread.start();
        return this;
    }

    public void killWith(Runnable killer) {
        this.killer = killer;
    }

    /** Where the program prints. */
    public Writer console() {
        return new Writer() {
            @Override
            public void write(char[] text, int offset, int length) {
                synchronized (Program.this) {
                    output.append(text, offset, length);
                    Program.this.notifyAll();
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
    }

    public void copyOutput(InputStream stream) {
        try (stream) {
            new InputStreamReader(stream, StandardCharsets.UTF_8).transferTo(console());
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    public synchronized String output() {
        return output.toString();
    }

    public synchronized boolean isRunning() {
        return status == null;
    }

    /** Waits until the program has printed something that matches. */
    public synchronized MatchResult awaitOutput(String regex) {
        Pattern pattern = Pattern.compile(regex);
        await(() -> status != null || pattern.matcher(output).find());
        return pattern.matcher(output())
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("expected /" + regex + "/ from " + this));
    }

    public synchronized int awaitStatus() {
        await(() -> status != null);
        return status;
    }

    /** Waits for exit status 0, and returns the output. */
    public String succeeds() {
        assertThat(awaitStatus()).as("%s", this).isZero();
        return output();
    }

    /** Waits for an exit status other than 0, and returns the output. */
    public String fails() {
        assertThat(awaitStatus()).as("%s", this).isNotZero();
        return output();
    }

    /** Ends the program if it still runs. */
    @Override
    public void close() {
        if (isRunning()) {
            killer.run();
            awaitStatus();
        }
    }

    @Override
    public String toString() {
        return "`" + name + "`, which printed:\n" + output();
    }

    private synchronized void exited(int status) {
        this.status = status;
        notifyAll();
    }

    private synchronized void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE_NS;
        try {
            while (!condition.getAsBoolean()) {
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    throw new AssertionError("gave up waiting for " + this);
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            throw new AssertionError("interrupted while waiting for " + this, e);
        }
    }
}
