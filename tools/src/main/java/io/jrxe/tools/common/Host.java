package io.jrxe.tools.common;

import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.RdmaException;
import io.jrxe.verbs.Rxe;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** This end of a running command: its devices, set up as the common options say, and all that it has to close. */
public final class Host implements AutoCloseable {
    private static final String FOR_LINUX = " A Linux peer sends only there: for one, stop the other program (the"
            + " kernel's rxe has it on all addresses), or use another address or network namespace.";

    private static final int LAST_LOOPBACK_HOST = 254;

    private final DeviceFlags flags;
    private final PrintWriter out;
    private final Consumer<String> notes;
    private final Rxe rxe;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private boolean prefersIpv6;
    private boolean toldOfTakenPort;

    Host(DeviceFlags flags, PrintWriter out, Consumer<String> notes) {
        this.notes = notes;
        this.flags = flags;
        this.out = out;
        rxe = own(Rxe.builder().deviceOptions(flags.toOptions()).build());
        FaultFlag.apply(flags.faults, rxe);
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

    public void preferIpv6() {
        prefersIpv6 = true;
    }

    public InetAddress resolve(String name) {
        return Addresses.host(name, prefersIpv6);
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

    /** Opens a device. If UDP port 4791 is taken and the user named no other, it says so and takes a free one. */
    public Device open(InetAddress address) {
        try {
            return rxe.openDevice(address);
        } catch (RdmaException e) {
            if (e.reason() != RdmaException.Reason.IN_USE || choseUdpPort()) {
                throw e;
            }
            Device device = openOnFreePort(address);
            noteTaken(List.of(address));
            return device;
        }
    }

    /** Opens a device on the usual or chosen UDP port or, if that is taken, silently on a free one. */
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

    /** Opens a device on the first 127.0.0.x that is wanted, and has the usual or chosen UDP port free. Null if none has. */
    public @Nullable Device openOnLoopback(Predicate<InetAddress> wanted) {
        for (int last = 1; last <= LAST_LOOPBACK_HOST; last++) {
            InetAddress address = Addresses.loopback(last);
            try {
                if (wanted.test(address) && canBind(address, rxe.deviceOptions().udpPort())) {
                    return rxe.openDevice(address);
                }
            } catch (RdmaException e) {
                if (e.reason() != RdmaException.Reason.IN_USE) {
                    throw e;
                }
            }
        }
        return null;
    }

    Device openOnFreePort(InetAddress address) {
        return rxe.openDevice(
                address, rxe.deviceOptions().toBuilder().udpPort(0).build());
    }

    boolean choseUdpPort() {
        return flags.udpPort != null;
    }

    /** For a server that opens its device only when its client has come. Linux is never on loopback. */
    void warnOfTakenPorts() {
        if (!choseUdpPort()) {
            noteTaken(Addresses.ofThisHost().stream()
                    .filter(address -> !address.isLoopbackAddress()
                            && !canBind(address, QpAddress.ROCE_PORT)
                            && canBind(address, 0))
                    .toList());
        }
    }

    /** Says it once. */
    private void noteTaken(List<InetAddress> addresses) {
        if (!addresses.isEmpty() && !toldOfTakenPort) {
            toldOfTakenPort = true;
            note("UDP port 4791 is taken on "
                    + addresses.stream().map(Addresses::text).collect(Collectors.joining(", "))
                    + ", so the peer must be jrxe." + FOR_LINUX);
        }
    }

    public int serverUdpPort() {
        return flags.serverUdpPort;
    }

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

    public static boolean canBind(InetAddress address, int udpPort) {
        try {
            new DatagramSocket(udpPort, address).close();
            return true;
        } catch (SocketException e) {
            return false;
        }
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
