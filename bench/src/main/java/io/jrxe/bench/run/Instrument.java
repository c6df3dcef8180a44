package io.jrxe.bench.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** A command that measures, prints Markdown and saves it. Progress goes to standard error. */
@Command(sortOptions = false, usageHelpAutoWidth = true)
public abstract class Instrument implements Callable<Integer> {
    @Option(
            names = {"-o", "--out"},
            paramLabel = "FOLDER",
            description = "Where the results go (default: bench/target/results).")
    private @Nullable Path out;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    protected Instrument() {}

    /** Runs the command and ends the JVM, leaving no process behind. */
    protected final void launch(String[] arguments) {
        System.setOut(new PrintStream(System.out, true, UTF_8));
        System.setErr(new PrintStream(System.err, true, UTF_8));
        Runtime.getRuntime()
                .addShutdownHook(new Thread(
                        () -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly)));
        System.exit(new CommandLine(this)
                .setExecutionExceptionHandler((e, command, parsed) -> {
                    if (!(e instanceof RunFailure)) {
                        throw e;
                    }
                    System.err.println(command.getCommandName() + ": " + e.getMessage());
                    return 1;
                })
                .execute(arguments));
    }

    /** Prints a table under the conditions that it was measured in, and saves both as {@code name.md}. */
    protected final void publish(String name, String conditions, Object table) throws IOException {
        String text = Machine.describe() + ". " + conditions + "\n\n" + table;
        System.out.println("\n" + text);
        String file = name + ".md";
        Path folder = out != null ? out : Machine.root().resolve("bench/target/results");
        Files.writeString(Files.createDirectories(folder).resolve(file), text);
        System.err.println("wrote " + folder.resolve(file));
    }

    /** The items with the given names, in their usual order; all of them if no name is given. */
    protected static <T> List<T> choose(List<T> all, Function<T, String> nameOf, List<String> names) {
        List<String> known = all.stream().map(nameOf).distinct().toList();
        for (String name : names) {
            if (!known.contains(name)) {
                throw new RunFailure("no such name: " + name + "; choose from " + String.join(", ", known));
            }
        }
        return all.stream()
                .filter(item -> names.isEmpty() || names.contains(nameOf.apply(item)))
                .toList();
    }
}
