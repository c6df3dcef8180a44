package io.jrxe.tools.linux;

import io.jrxe.tools.Commands;
import io.jrxe.tools.Program;
import io.jrxe.tools.common.Addresses;
import java.net.InetAddress;

/** The part that jrxe plays against the Linux program. In a client's line, {@code %s} is its server's address. */
enum Role {
    CLIENT,
    SERVER;

    /** Runs the same command lines on either side. */
    Commands.Ends start(Commands jrxe, LinuxPeer linux, String server, String client) {
        return start(jrxe, linux, server, client, serverAddress(linux));
    }

    Commands.Ends start(Commands jrxe, LinuxPeer linux, String server, String client, InetAddress address) {
        String connect = client.formatted(Addresses.text(address));
        if (this == SERVER) {
            return new Commands.Ends(jrxe.serve(server), linux.start(connect));
        }
        Program listener = linux.start(server);
        linux.awaitListener();
        return new Commands.Ends(listener, jrxe.start(connect));
    }

    /** For the programs whose client is the server's line with an address added. */
    Commands.Ends start(Commands jrxe, LinuxPeer linux, String line) {
        return start(jrxe, linux, line, line + " %s");
    }

    /** Starts only a client. */
    Program connect(Commands jrxe, LinuxPeer linux, String client) {
        String line = client.formatted(Addresses.text(serverAddress(linux)));
        return this == CLIENT ? jrxe.start(line) : linux.start(line);
    }

    private InetAddress serverAddress(LinuxPeer linux) {
        return this == CLIENT ? linux.address() : linux.local();
    }
}
