package io.jrxe.tools.common;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** One of the commands. It succeeds by returning from {@link #run}, and fails by throwing. */
@Command(sortOptions = false, usageHelpWidth = 110, footerHeading = "%nExample:%n")
public abstract class Tool implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it
    private CommandSpec spec;

    @ArgGroup(validate = false, heading = "%nOptions of every jrxe command:%n")
    private DeviceFlags deviceFlags = new DeviceFlags();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    protected abstract void run(Host host) throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        try (Host host = new Host(deviceFlags, out(), note -> err().println(spec.name() + ": " + note))) {
            run(host);
        }
        return 0;
    }

    protected final PrintWriter out() {
        return spec.commandLine().getOut();
    }

    protected final PrintWriter err() {
        return spec.commandLine().getErr();
    }

    /** For a command line that cannot be read. */
    protected final ParameterException misuse(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    /** Prints a line, with numbers in the form that scripts expect whatever the locale. */
    @SuppressWarnings("AnnotateFormatMethod")
    protected final void say(String format, Object... arguments) {
        out().println(String.format(Locale.ROOT, format, arguments));
    }
}
