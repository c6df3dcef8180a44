package io.jrxe.tools.demo;

import io.jrxe.tools.Jrxe;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Timeouts;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Another JVM that runs {@code jrxe demo} with this one's flags, and cannot outlive it. */
final class SecondJvm implements AutoCloseable {
    /** Flags that claim a port or a file, which only one JVM can have. */
    private static final Pattern EXCLUSIVE =
            Pattern.compile("jdwp|jmxremote|ArchiveClassesAtExit|StartFlightRecording");

    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

    private final Process process;

    /** The lines that are numbers, and in the end the reason that no more will come. */
    private final BlockingQueue<String> news = new LinkedBlockingQueue<>();

    private SecondJvm(Process process) {
        this.process = process;
    }

    static SecondJvm start(String... options) {
        List<String> command =
                new ArrayList<>(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.removeIf(EXCLUSIVE.asPredicate());
        command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-cp", System.getProperty("java.class.path")));
        command.addAll(List.of(Jrxe.class.getName(), "demo"));
        command.addAll(List.of(options));
        try {
            SecondJvm jvm = new SecondJvm(
                    new ProcessBuilder(command).redirectErrorStream(true).start());
            daemon("jrxe-child-output", jvm::readOutput);
            return jvm;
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

    static void daemon(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
    }

    long pid() {
        return process.pid();
    }

    /** Waits for the next line that is a number. */
    int awaitNumber() throws InterruptedException {
        String line = news.poll(Timeouts.SILENCE.toSeconds(), TimeUnit.SECONDS);
        if (line == null) {
            throw new Failure("the second JVM did not start in " + Timeouts.SILENCE.toSeconds() + " s");
        }
        if (!NUMBER.matcher(line).matches()) {
            throw new Failure("the second JVM failed: " + line);
        }
        return Integer.parseInt(line);
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    /** Reads to the end, since a JVM whose flags make it chatter would stop at a full pipe. */
    private void readOutput() {
        String last = "it printed nothing";
        try (BufferedReader output = process.inputReader(Charset.defaultCharset())) {
            for (String line = output.readLine(); line != null; line = output.readLine()) {
                if (NUMBER.matcher(line).matches()) {
                    news.add(line);
                } else {
                    last = line;
                }
            }
        } catch (IOException e) {
            last = e.toString();
        }
        news.add(last);
    }
}
