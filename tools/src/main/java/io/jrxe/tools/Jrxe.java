package io.jrxe.tools;

import static io.jrxe.tools.common.Failure.MISUSED;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Subcommand;
import io.jrxe.verbs.RdmaException;
import java.io.PrintWriter;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code jrxe} command. It runs one of the {@link Catalog}'s programs, and turns any failure into one line. */
public final class Jrxe {

    private static final int INTERRUPTED = 130;
    private static final long DISCONNECT_SECONDS = 3;
    private static final String LOG_FORMAT = "java.util.logging.SimpleFormatter.format";

    private Jrxe() {}

    public static void main(String[] arguments) {
        System.getProperties().putIfAbsent(LOG_FORMAT, "jrxe: %5$s%6$s%n");
        CountDownLatch ended = new CountDownLatch(1);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> interrupt(main, ended), "jrxe-ctrl-c"));
        int status;
        try {
            Charset charset = Charset.defaultCharset();
            status = run(
                    new PrintWriter(System.out, true, charset), new PrintWriter(System.err, true, charset), arguments);
        } finally {
            ended.countDown();
        }
        System.exit(status);
    }

    /** Runs a command line on this thread and returns its exit status. An interrupt ends it as Ctrl-C does. */
    public static int run(PrintWriter out, PrintWriter err, String... arguments) {
        if (arguments.length == 0) {
            err.println(Catalog.overview());
            return MISUSED;
        }
        switch (arguments[0]) {
            case "-h", "--help" -> out.println(Catalog.overview());
            case "-V", "--version" -> out.println("jrxe " + version());
            case "help" -> {
                return arguments.length == 1 ? run(out, err, "--help") : run(out, err, arguments[1], "--help");
            }
            default -> {
                return runTool(out, err, arguments[0], Arrays.copyOfRange(arguments, 1, arguments.length));
            }
        }
        return 0;
    }

    private static int runTool(PrintWriter out, PrintWriter err, String name, String[] arguments) {
        Catalog.Entry entry = Catalog.find(name);
        if (entry == null) {
            err.println("jrxe: there is no command '" + name + "'; see jrxe --help");
            return MISUSED;
        }
        try {
            Subcommand command = entry.tool().get();
            CommandLine line = entry.parser(command).setOut(out).setErr(err);
            if (!CommandLine.printHelpIfRequested(line.parseArgs(arguments))) {
                command.execute();
            }
            return command.status();
        } catch (ParameterException e) {
            err.println(name + ": " + explain(e) + "; see jrxe " + name + " --help");
            return MISUSED;
        } catch (InterruptedException e) {
            err.println(name + ": interrupted");
            return INTERRUPTED;
        } catch (Failure | RdmaException | IllegalArgumentException | IllegalStateException | OutOfMemoryError e) {
            err.println(name + ": " + e.getMessage());
            return e instanceof Failure failure ? failure.status : Failure.FAILED;
        }
    }

    private static String explain(ParameterException problem) {
        if (problem instanceof UnmatchedArgumentException unmatched) {
            String first = unmatched.getUnmatched().get(0);
            return first.startsWith("-") ? "there is no option " + first : "'" + first + "' is unexpected";
        }
        return String.valueOf(problem.getMessage());
    }

    private static String version() {
        return Objects.requireNonNullElse(Jrxe.class.getPackage().getImplementationVersion(), "(not from its jar)");
    }

    /** Gives the command the time to disconnect, finish its capture and print its counters. */
    private static void interrupt(Thread command, CountDownLatch ended) {
        if (ended.getCount() == 0) {
            return;
        }
        command.interrupt();
        try {
            if (!ended.await(DISCONNECT_SECONDS, TimeUnit.SECONDS)) {
                System.err.println("jrxe: left without disconnecting");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
