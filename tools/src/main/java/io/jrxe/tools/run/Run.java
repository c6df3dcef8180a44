package io.jrxe.tools.run;

import io.jrxe.tools.common.Addresses;
import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.Host;
import io.jrxe.tools.common.QpAddress;
import io.jrxe.tools.common.Tool;
import io.jrxe.uverbs.UverbsServer;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs a program on libibverbs, with one device that this JVM provides. */
public final class Run extends Tool {

    @Option(
            names = {"-v", "--verbose"},
            description = "Say which device the programs have, and why any of their calls or work requests fails.")
    boolean verbose;

    @Parameters(
            arity = "1..*",
            paramLabel = "COMMAND",
            description = "The program and its arguments. It and all that it starts have the device rxe0.")
    List<String> command = List.of();

    private int status;

    @Override
    public CommandLine parser(List<String> examples) {
        return super.parser(examples).setStopAtPositional(true);
    }

    @Override
    public int status() {
        return status;
    }

    @Override
    protected boolean runsOthers() {
        return true;
    }

    @Override
    protected void run(Host host) throws InterruptedException {
        if (host.rxe().deviceOptions().link() != DeviceOptions.LinkType.NATIVE) {
            throw new Failure("it needs Linux");
        }
        if (host.serverUdpPort() != QpAddress.ROCE_PORT) {
            throw Failure.misuse("--server-udp-port is refused: the programs reach other devices only on port 4791");
        }
        InetAddress chosen = host.chosenAddress(null);
        Device device = chosen == null ? openOnLoopback(host) : host.rxe().openDevice(chosen);
        Consumer<String> notes = verbose ? host::note : unheard -> {};
        notes.accept("rxe0 is on " + Addresses.text(device.address()));
        try (Child child = new Child(command)) {
            Path temporary =
                    Path.of(Objects.requireNonNullElse(System.getenv("TMPDIR"), System.getProperty("java.io.tmpdir")));
            status = child.run(host.own(serve(device, temporary, notes))::addTo);
        }
    }

    private static UverbsServer serve(Device device, Path temporary, Consumer<String> notes) {
        try {
            return new UverbsServer(device, temporary, notes);
        } catch (FileSystemException e) {
            throw Host.cannotWrite(temporary, e);
        } catch (IOException e) {
            throw new Failure(String.valueOf(e.getMessage()));
        }
    }

    /**
     * The kernel's rxe, or a wildcard listener, has port 4791 on every address. The programs of a run then reach each other
     * on another port, and leave 127.0.0.1 to mean that listener.
     */
    private static Device openOnLoopback(Host host) {
        Device device = host.openOnLoopback(any -> true);
        return device != null
                ? device
                : host.openOnAnyPort(Addresses.loopback(Host.canBind(Addresses.loopback(2), 0) ? 2 : 1));
    }
}
