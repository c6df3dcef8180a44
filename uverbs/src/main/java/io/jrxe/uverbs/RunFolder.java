package io.jrxe.uverbs;

import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.verbs.PortInfo;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** A run's private folder: the library to preload, the socket, and the device as sysfs and /dev would show it. */
final class RunFolder implements AutoCloseable {
    static final String LIBRARY = "libjrxe-run.so";

    /** A Unix socket's path has 107 bytes at most. */
    private static final int MAX_PATH = 100;

    final Path path;

    /** Only its owner may enter it. */
    RunFolder(Path parent) throws IOException {
        path = Files.createTempDirectory(
                parent.toAbsolutePath(),
                "jrxe-run-",
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    Path socket() {
        return path.resolve("socket");
    }

    Path library() {
        return path.resolve(LIBRARY);
    }

    void writeLibrary() throws IOException {
        if (!path.toString().matches("[!-9;-~]{1," + MAX_PATH + "}")) {
            throw new IOException(
                    "LD_PRELOAD cannot name " + path + ": set TMPDIR to a short path in ASCII, with no space or colon");
        }
        String processor = System.getProperty("os.arch");
        try (InputStream built = RunFolder.class.getResourceAsStream(processor + "/" + LIBRARY)) {
            if (built == null) {
                throw new IOException(
                        "this jar lacks the library to preload on " + processor
                                + ": build it again on such a Linux, with a C compiler (on Debian, the packages gcc and libc6-dev)");
            }
            Files.copy(built, library());
        }
        Files.setPosixFilePermissions(library(), PosixFilePermissions.fromString("r-x------"));
        if (!Files.isExecutable(library())) {
            throw new IOException("no library can be loaded from " + path.getParent()
                    + ", which is mounted noexec: set TMPDIR to another folder");
        }
    }

    void writeDevice(Addressing addressing, PortInfo port) throws IOException {
        String guid = hex(addressing.guid());
        write("infiniband_verbs/abi_version", "6");
        write("infiniband_verbs/uverbs0/abi_version", "2");
        write("infiniband_verbs/uverbs0/ibdev", "rxe0");
        // With a real number, an open that failed would be tried again under /dev/char, and might find a real device.
        write("infiniband_verbs/uverbs0/dev", "0:0");
        write("misc/rdma_cm/abi_version", "4");
        write("infiniband/rxe0/node_type", "1: CA");
        write("infiniband/rxe0/node_desc", "jrxe");
        write("infiniband/rxe0/node_guid", guid);
        write("infiniband/rxe0/sys_image_guid", guid);
        write("infiniband/rxe0/parent", port.interfaceName());
        Files.createDirectories(
                path.resolve("sys/class/infiniband/rxe0/device/net").resolve(port.interfaceName()));
        writePort("link_layer", "Ethernet");
        writePort("rate", "10 Gb/sec (4X SDR)");
        writePort("pkeys/0", "0xffff");
        for (int i = 0; i < Addressing.GID_TABLE; i++) {
            boolean used = i < Addressing.GIDS;
            writePort("gids/" + i, hex(used ? port.gid() : new byte[port.gid().length]));
            writePort("gid_attrs/types/" + i, used ? "RoCE v2" : "IB/RoCE v1");
            writePort("gid_attrs/ndevs/" + i, used ? port.interfaceName() : "");
        }
        writeState(port);

        // They need only look like character devices, since the library steps in when one is opened.
        Path devices = Files.createDirectories(path.resolve("dev/infiniband"));
        Files.createSymbolicLink(devices.resolve("uverbs0"), Path.of("/dev/null"));
        Files.createSymbolicLink(devices.resolve("rdma_cm"), Path.of("/dev/null"));
    }

    void writeState(PortInfo port) throws IOException {
        writePort("state", port.isActive() ? "4: ACTIVE" : "1: DOWN");
        writePort("phys_state", port.isActive() ? "5: LinkUp" : "3: Disabled");
    }

    @Override
    public void close() {
        try (Stream<Path> all = Files.walk(path)) {
            for (Path each : all.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(each);
            }
        } catch (NoSuchFileException e) {
            // The command has cleaned up the folder for temporary files.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String hex(byte[] bytes) {
        StringJoiner groups = new StringJoiner(":");
        for (int i = 0; i < bytes.length; i += 2) {
            groups.add(HexFormat.of().formatHex(bytes, i, i + 2));
        }
        return groups.toString();
    }

    private void writePort(String name, String value) throws IOException {
        write("infiniband/rxe0/ports/1/" + name, value);
    }

    private void write(String name, String value) throws IOException {
        Path file = path.resolve("sys/class").resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, value + "\n");
    }
}
