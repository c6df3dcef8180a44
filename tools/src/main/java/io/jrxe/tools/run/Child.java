package io.jrxe.tools.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import io.jrxe.tools.common.Failure;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command of a run. It has this process's input and output, and gets the signals that are sent here. */
final class Child implements AutoCloseable {
    /** The JVM needs QUIT for itself, and USR2 unless it has been given another, as by the launcher. */
    private static final List<String> SIGNALS = System.getenv("_JAVA_SR_SIGNUM") == null
            ? List.of("HUP", "INT", "TERM", "USR1", "ALRM")
            : List.of("HUP", "INT", "TERM", "USR1", "ALRM", "USR2");
    /** As a shell's. */
    private static final int CANNOT_EXECUTE = 126, NOT_FOUND = 127, KILLED_BY = 128;

    private final List<String> words;
    private final List<Runnable> restoreSignals = new ArrayList<>();
    private @Nullable Process process;
    private @Nullable Process witness;
    private int earlySignal;

    /** From now on a signal does not end the JVM, so that the run is always cleaned up. */
    Child(List<String> words) {
        this.words = words;
        for (String name : SIGNALS) {
            restoreSignals.add(Signals.handle(name, number -> passOn(name, number)));
        }
    }

    /** Returns its exit status. */
    int run(Consumer<Map<String, String>> addToEnvironment) throws InterruptedException {
        Process started;
        synchronized (this) {
            if (earlySignal != 0) {
                return KILLED_BY + earlySignal;
            }
            try {
                ProcessBuilder builder = new ProcessBuilder(commandLine()).inheritIO();
                addToEnvironment.accept(builder.environment());
                witness = startWitness();
                started = builder.start();
            } catch (IOException e) {
                String name = words.get(0);
                throw exists(name)
                        ? Failure.withStatus(
                                name + ": cannot be run: "
                                        + Objects.requireNonNullElse(e.getCause(), e)
                                                .getMessage(),
                                CANNOT_EXECUTE)
                        : Failure.withStatus(name + ": command not found", NOT_FOUND);
            }
            process = started;
        }
        return started.waitFor();
    }

    @Override
    public synchronized void close() {
        restoreSignals.forEach(Runnable::run);
        Stream.of(process, witness).filter(Objects::nonNull).forEach(Process::destroyForcibly);
    }

    /** The errno does not tell: one closed folder on the PATH makes it EACCES. */
    private static boolean exists(String program) {
        String path = Objects.requireNonNullElse(System.getenv("PATH"), "/bin:/usr/bin");
        return program.contains("/")
                ? new File(program).exists()
                : Stream.of(path.split(":", -1)).anyMatch(folder -> new File(folder, program).isFile());
    }

    /**
     * The JVM has lost the bytes that its locale lacks, which in a container is often all but ASCII. So a shell makes
     * those words again, from the escapes of their bytes.
     */
    private List<String> commandLine() throws IOException {
        if (words.stream().noneMatch(word -> word.contains("\uFFFD"))) {
            return words;
        }
        String[] given =
                Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1).split("\0", -1);
        List<String> line = new ArrayList<>(List.of(
                "/bin/sh",
                "-c",
                "for w do shift; w=$(printf %b. \"$w\"); set -- \"$@\" \"${w%.}\"; done; exec \"$@\"",
                "sh"));
        for (String word : Arrays.copyOfRange(given, given.length - 1 - words.size(), given.length - 1)) {
            line.add(word.chars()
                    .mapToObj(letter -> letter < 0x80 && letter != '\\'
                            ? Character.toString(letter)
                            : String.format("\\0%03o", letter))
                    .collect(Collectors.joining()));
        }
        return line;
    }

    private synchronized void passOn(String signal, int number) {
        try {
            if (process == null) {
                earlySignal = number;
            } else if (process.isAlive() && !wasForWholeGroup()) {
                new ProcessBuilder("/bin/sh", "-c", "kill -s " + signal + " " + process.pid()).start();
            }
        } catch (IOException e) {
            System.err.println("run: cannot pass on " + signal + ": " + e.getMessage());
        }
    }

    /**
     * Then it has reached the command too, as Ctrl-C does, and a second one might cut its cleaning up short. Java cannot
     * see a signal's sender, so an idle process of the same group tells, by dying of it.
     */
    private boolean wasForWholeGroup() throws IOException {
        Process asked = requireNonNull(witness);
        try {
            asked.getOutputStream().write(0);
            asked.getOutputStream().flush();
            if (asked.getInputStream().read() == 0) {
                return false;
            }
        } catch (IOException died) {
            // As at the end of its output.
        }
        witness = startWitness();
        return true;
    }

    private static Process startWitness() throws IOException {
        return new ProcessBuilder("/bin/cat").start();
    }
}
