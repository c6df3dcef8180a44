package io.jrxe.tools.common;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** One of the commands. It succeeds by returning from {@link #execute}, and fails by throwing. */
@Command(sortOptions = false, usageHelpWidth = 110)
public abstract class Subcommand {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it
    private CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public abstract void execute() throws InterruptedException;

    /** The exit status, once it has returned. */
    public int status() {
        return 0;
    }

    /** A parser with the habits of {@code getopt_long}. */
    public CommandLine parser(List<String> examples) {
        CommandLine line = new CommandLine(this);
        OtherOptions others = otherOptions();
        others.addTo(spec);
        List<String> footer = new ArrayList<>(List.of(""));
        footer.addAll(others.describe());
        footer.add(footer.size() == 1 ? "Example:" : "%nExample:");
        examples.forEach(example -> footer.add("  jrxe " + example));
        spec.usageMessage().footer(footer.toArray(String[]::new));
        boolean octal = readsOctal();
        return line.registerConverter(int.class, text -> Numbers.parseInt(text, octal))
                .registerConverter(Integer.class, text -> Numbers.parseInt(text, octal))
                .registerConverter(long.class, text -> Numbers.parse(text, octal))
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setAbbreviatedOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true);
    }

    protected OtherOptions otherOptions() {
        return new OtherOptions();
    }

    /** Whether the Linux program reads its numbers with {@code strtol}, and not {@code atoi}. */
    protected boolean readsOctal() {
        return false;
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** Tells the user something that is no part of the Linux program's output. */
    protected final void note(String text) {
        err().println(spec.name() + ": " + text);
    }

    /** Prints a line, with numbers in the form that scripts expect whatever the locale. */
    @SuppressWarnings("AnnotateFormatMethod")
    protected final void say(String format, Object... arguments) {
        out().println(String.format(Locale.ROOT, format, arguments));
    }
}
