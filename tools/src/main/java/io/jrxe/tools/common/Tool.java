package io.jrxe.tools.common;

import picocli.CommandLine.ArgGroup;

/** A command that opens devices. */
public abstract class Tool extends Subcommand {
    @ArgGroup(validate = false, heading = "%nOptions of jrxe's devices:%n")
    private DeviceFlags deviceFlags = new DeviceFlags();

    protected abstract void run(Host host) throws InterruptedException;

    /** Whether its device is for other programs, which know only standard RoCE, and whose standard output it must leave alone. */
    protected boolean runsOthers() {
        return false;
    }

    @Override
    public final void execute() throws InterruptedException {
        deviceFlags.standardOnly |= runsOthers();
        try (Host host = new Host(deviceFlags, runsOthers() ? err() : out(), this::note)) {
            run(host);
        }
    }
}
