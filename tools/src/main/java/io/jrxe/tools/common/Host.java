package io.jrxe.tools.common;

import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** This end of a running command: its devices, set up as the common options say, and all that it has to close. */
public final class Host implements AutoCloseable {
    private static final int LAST_LOOPBACK_HOST = 254;

    private final DeviceFlags flags;
    private final PrintWriter out;
    private final Consumer<String> notes;
    private final Rxe rxe;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();

    Host(DeviceFlags flags, PrintWriter out, Consumer<String> notes) {
        this.notes = notes;
        this.flags = flags;
        this.out = out;
        rxe = own(Rxe.builder().deviceOptions(flags.toOptions()).build());
        if (flags.pcap != null) {
            capture(flags.pcap);
        }
    }

    public Rxe rxe() {
        return rxe;
    }

    /** Closes the resource when the command ends, before those that were owned earlier. */
    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** Takes a Linux program's own option for the local address as {@code --device}, unless that was given too. */
    public void preferDevice(@Nullable String name) {
        if (flags.device == null) {
            flags.device = name;
        }
    }

    /** The local address that the user chose. Of an interface's addresses, one that can reach the peer. */
    public @Nullable InetAddress chosenAddress(@Nullable InetAddress peer) {
        InetAddress address = flags.device == null ? null : Addresses.local(flags.device, peer);
        return address == null || address.isAnyLocalAddress() ? null : address;
    }

    /** Tells the user something that is no part of the Linux program's output. */
    public void note(String text) {
        notes.accept(text);
    }

    /** Opens a device on the usual UDP port or, if that is taken, on a free one. */
    public Device openOnAnyPort(InetAddress address) {
        try {
            return rxe.openDevice(address);
        } catch (RdmaException e) {
            if (e.reason() != RdmaException.Reason.IN_USE) {
                throw e;
            }
            return openOnFreePort(address);
        }
    }

    public int serverUdpPort() {
        return flags.serverUdpPort;
    }

    /** Meets the peer over TCP, as its client or, with no server's name, as its server; and opens the device. */
    public Meeting meet(@Nullable String server, int port, Runnable onListening) throws InterruptedException {
        Failure.requireRange("-p", port, 1, DeviceFlags.MAX_PORT);
        InetAddress serverAddress = server == null ? null : Addresses.host(server);
        InetAddress chosen = chosenAddress(serverAddress);
        // A wrong --device must fail now, not when a peer has come.
        Device device = chosen == null ? null : rxe.openDevice(chosen);
        TcpChannel channel = own(
                serverAddress == null
                        ? TcpChannel.accept(tcpAddress(chosen, port), onListening)
                        : TcpChannel.connect(new InetSocketAddress(serverAddress, port)));
        if (device == null) {
            device = server == null ? rxe.openDevice(channel.localAddress()) : openClientDevice(channel);
        }
        return new Meeting(channel, device);
    }

    /** The outcome of {@link #meet}. */
    public record Meeting(TcpChannel channel, Device device) {}

    @Override
    public void close() {
        List<Device> devices = List.copyOf(rxe.devices());
        try {
            closeOwned();
        } finally {
            if (flags.stats) {
                devices.forEach(this::printCounters);
            }
        }
    }

    /** The set-up may come over another network than the data, unless the device is one that only this host reaches. */
    private static InetSocketAddress tcpAddress(@Nullable InetAddress chosen, int port) {
        return new InetSocketAddress(chosen != null && chosen.isLoopbackAddress() ? chosen : null, port);
    }

    /** A client on its server's machine must leave the server's address and port to the server. */
    private Device openClientDevice(TcpChannel channel) {
        InetAddress local = channel.localAddress();
        if (local.isLoopbackAddress() && local instanceof Inet4Address) {
            Device device = openOnSpareLoopbackAddress(channel.remoteAddress());
            if (device != null) {
                return device;
            }
        } else if (!local.equals(channel.remoteAddress())) {
            return rxe.openDevice(local);
        }
        return flags.udpPort == null ? openOnFreePort(local) : rxe.openDevice(local);
    }

    private Device openOnFreePort(InetAddress address) {
        return rxe.openDevice(
                address, rxe.deviceOptions().toBuilder().udpPort(0).build());
    }

    private @Nullable Device openOnSpareLoopbackAddress(InetAddress server) {
        for (int last = 2; last <= LAST_LOOPBACK_HOST; last++) {
            InetAddress candidate = Addresses.of((byte) 127, (byte) 0, (byte) 0, (byte) last);
            try {
                if (!candidate.equals(server)) {
                    return rxe.openDevice(candidate);
                }
            } catch (RdmaException e) {
                if (e.reason() != RdmaException.Reason.IN_USE) {
                    break;
                }
            }
        }
        return null;
    }

    private void capture(Path file) {
        try {
            // Closed after the devices, so that it sees their last packets.
            owned.addLast(rxe.capture(file));
        } catch (IOException e) {
            closeOwned();
            throw cannotWrite(file, e);
        }
    }

    /** The exceptions of java.nio.file give the path where one expects the cause. */
    public static Failure cannotWrite(Path file, IOException cause) {
        if (cause instanceof NoSuchFileException || cause instanceof AccessDeniedException) {
            String why = cause instanceof NoSuchFileException ? "no such folder" : "permission denied";
            return new Failure("cannot write " + file + ": " + why);
        }
        return new Failure("cannot write " + file, cause);
    }

    private void closeOwned() {
        AutoCloseable next = owned.poll();
        if (next == null) {
            return;
        }
        try {
            next.close();
        } catch (Exception e) {
            throw new Failure("cannot finish", e);
        } finally {
            closeOwned();
        }
    }

    private void printCounters(Device device) {
        out.println("counters of " + Addresses.text(device.address()));
        for (Counter counter : Counter.values()) {
            out.println("  %-24s %s".formatted(counter.label(), device.counter(counter)));
        }
    }
}
