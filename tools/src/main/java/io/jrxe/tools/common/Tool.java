package io.jrxe.tools.common;

import picocli.CommandLine.ArgGroup;

/** A command that opens devices. */
public abstract class Tool extends Subcommand {
    @ArgGroup(validate = false, heading = "%nOptions of jrxe's devices:%n")
    private DeviceFlags deviceFlags = new DeviceFlags();

    protected abstract void run(Host host) throws InterruptedException;

    @Override
    public final void execute() throws InterruptedException {
        try (Host host = new Host(deviceFlags, out(), this::note)) {
            run(host);
        }
    }
}
