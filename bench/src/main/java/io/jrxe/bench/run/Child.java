package io.jrxe.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** A process that is spoken to in lines. Every wait for it ends, and a failure quotes what it printed. */
public final class Child implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final int QUOTED_LINES = 12;

    private final Process process;
    private final Thread reader = new Thread(this::read, "child output");
    private final List<String> transcript = new CopyOnWriteArrayList<>();
    private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>();

    private Child(Process process) {
        this.process = process;
    }

    public static Child start(List<String> command) {
        try {
            Child child = new Child(
                    new ProcessBuilder(command).redirectErrorStream(true).start());
            child.reader.setDaemon(true);
            child.reader.start();
            return child;
        } catch (IOException e) {
            throw new RunFailure("cannot start " + command.get(0), e);
        }
    }

    /** The command that runs a class of this module in a JVM like that of {@code bin/jrxe}. */
    public static List<String> java(List<String> jvmOptions, Class<?> main, Object... arguments) {
        List<String> options = new ArrayList<>(jvmOptions);
        options.add(0, "-XX:+UseSerialGC");
        return plainJava(options, System.getProperty("java.class.path"), main, arguments);
    }

    /** The same in a JVM that is not tuned at all, as a library's users have it. */
    public static List<String> plainJava(
            List<String> jvmOptions, String classPath, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("--enable-native-access=ALL-UNNAMED");
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", classPath, main.getName()));
        Arrays.stream(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    /** Runs a command to its successful end, and returns what it printed. */
    public static List<String> run(String... command) throws InterruptedException {
        try (Child child = start(List.of(command))) {
            return child.awaitSuccess();
        }
    }

    /** Skips to the next line that starts with {@code word}, and returns the rest of that line. */
    public String await(String word) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            Optional<String> line = unread.poll(deadline - System.nanoTime(), NANOSECONDS);
            if (line == null || line.isEmpty()) {
                throw failure("a process " + (line == null ? "hung" : "ended") + " before it said '" + word + "'");
            }
            if (line.get().startsWith(word)) {
                return line.get().substring(word.length()).strip();
            }
        }
    }

    public void tell(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException e) {
            throw failure("a process ended before it was told '" + line + "'");
        }
    }

    /** Stops the process with SIGSTOP for a while. */
    public void freeze(Duration length) throws InterruptedException {
        String seconds = Double.toString(length.toMillis() / 1e3);
        run("sh", "-c", "kill -STOP $1; sleep $2; kill -CONT $1", "-", Long.toString(process.pid()), seconds);
    }

    /** Waits for exit status 0, and returns all that the process printed. */
    public List<String> awaitSuccess() throws InterruptedException {
        if (!process.waitFor(PATIENCE.toNanos(), NANOSECONDS)) {
            throw failure("a process did not end in " + PATIENCE.toSeconds() + " s");
        }
        reader.join(PATIENCE.toMillis());
        if (process.exitValue() != 0) {
            throw failure("a process ended with status " + process.exitValue());
        }
        return transcript();
    }

    /** Waits until something in the process's network namespace listens on a TCP port. */
    public void awaitListening(int port) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!isListening(port)) {
            if (process.waitFor(10_000_000, NANOSECONDS) || System.nanoTime() - deadline > 0) {
                reader.join(100);
                throw failure("a server never listened on port " + port);
            }
        }
    }

    public long pid() {
        return process.pid();
    }

    /** The time that all its threads have run, in steps of 10 ms. */
    public Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow(() -> failure("a process ended too soon"));
    }

    /** All that the process has printed so far. */
    public List<String> transcript() {
        return List.copyOf(transcript);
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private boolean isListening(int port) {
        String listener = ".*:%04X 0+:0000 0A .*".formatted(port);
        return Stream.of("tcp", "tcp6")
                .flatMap(table -> Machine.lines("/proc/" + pid() + "/net/" + table).stream())
                .anyMatch(line -> line.matches(listener));
    }

    private void read() {
        try (var lines = process.inputReader(UTF_8).lines()) {
            lines.forEach(line -> {
                transcript.add(line);
                unread.add(Optional.of(line));
            });
        } catch (UncheckedIOException e) {
            transcript.add("(output cut short: " + e.getMessage() + ")");
        } finally {
            unread.add(Optional.empty());
        }
    }

    private RunFailure failure(String what) {
        List<String> all = transcript();
        List<String> last = all.subList(Math.max(0, all.size() - QUOTED_LINES), all.size());
        return new RunFailure(what + ":\n    " + String.join("\n    ", last));
    }
}
