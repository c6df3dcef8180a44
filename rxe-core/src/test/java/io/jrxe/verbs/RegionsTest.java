package io.jrxe.verbs;

import static io.jrxe.testing.Op.FLUSH;
import static io.jrxe.testing.Op.WRITE_ONLY;
import static io.jrxe.testing.Side.assertRefused;
import static io.jrxe.verbs.Access.LOCAL_WRITE;
import static io.jrxe.verbs.Access.REMOTE_ATOMIC;
import static io.jrxe.verbs.Access.REMOTE_READ;
import static io.jrxe.verbs.Access.REMOTE_WRITE;
import static io.jrxe.verbs.Access.ZERO_BASED;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.jrxe.testing.Fabric;
import io.jrxe.testing.Side;
import io.jrxe.testing.Simulation;
import io.jrxe.verbs.RdmaException.Reason;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Regions over each kind of memory. */
class RegionsTest extends Simulation {
    private static final int MIB = 1 << 20;
    private static final int FILE_BYTES = 256 << 10;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"heap", "direct", "mapped", "mixed"})
    void aRegionIsItsBuffersRemainingBytes(String kind) throws IOException {
        pair(QpType.RC);
        ByteBuffer whole = kind.equals("heap")
                ? ByteBuffer.allocate(700)
                : kind.equals("direct") ? ByteBuffer.allocateDirect(700) : mapFile();
        ByteBuffer second = ByteBuffer.allocate(kind.equals("mixed") ? 300 : 0);
        MemoryRegion region = b.domain
                .region()
                .buffers(List.of(whole.position(10).limit(610 - second.capacity()), ByteBuffer.allocate(0), second))
                .access(LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ)
                .register();
        whole.clear();
        byte[] message = Arrays.copyOf(a.fill(1), 600);

        a.perform(a.request(600).write(region.remote())).check();
        a.perform(a.request(0).local(a.region, 1000, 600).read(region.remote())).check();
        assertThat(a.bytes(1000, 600)).isEqualTo(message);
        assertThat(whole.limit(700)).isEqualTo(ByteBuffer.allocate(700).put(10, message, 0, 600 - second.capacity()));
        assertThat(region.pollByte(599)).isEqualTo(message[599]);
        assertThatIndexOutOfBoundsException().isThrownBy(() -> region.pollByte(600));
    }

    @Test
    void aReadOnlyBufferCanBeReadAndSent() {
        pair(QpType.RC);
        MemoryRegion constant =
                b.domain.register(ByteBuffer.wrap(new byte[] {1, 2}).asReadOnlyBuffer(), REMOTE_READ);
        a.perform(a.request(2).read(constant.remote())).check();
        b.perform(new SendRequest().local(constant).write(a.region.remote().slice(2, 2)))
                .check();
        assertThat(a.bytes(0, 4)).containsExactly(1, 2, 1, 2);
    }

    @Test
    void rightsMustFitEachOtherAndTheMemory() {
        ProtectionDomain domain = device("10.0.0.1").createProtectionDomain();
        ByteBuffer direct = domain.allocate(64).buffer();
        Map<String, MemoryRegion.Builder> refused = Map.of(
                "need LOCAL_WRITE", domain.region().buffer(direct).access(REMOTE_WRITE),
                "read-only", domain.region().buffer(direct.asReadOnlyBuffer()).access(LOCAL_WRITE),
                "direct buffers", domain.region().buffer(ByteBuffer.allocate(8)).access(LOCAL_WRITE, REMOTE_ATOMIC),
                "aligned", domain.region().buffer(direct).iova(4).access(LOCAL_WRITE, REMOTE_ATOMIC),
                "iova 0", domain.region().buffer(direct).iova(8).access(ZERO_BASED),
                "past the last address", domain.region().buffer(direct).iova(-63));
        refused.forEach((why, builder) -> assertThatIllegalArgumentException()
                .isThrownBy(builder::register)
                .withMessageContaining(why));
    }

    @ParameterizedTest
    @CsvSource({"0, 0", "-1, -8", "1, 9223372036854775804"})
    void anyKeyAndAnyIovaCanBeChosen(int key, long iova) {
        pair(QpType.RC);
        MemoryRegion.Builder chosen = b.domain
                .region()
                .buffer(ByteBuffer.wrap(Side.noise(1, 8)))
                .access(REMOTE_READ)
                .key(key)
                .iova(iova);
        MemoryRegion region = chosen.register();
        a.perform(a.request(8).read(iova, key)).check();
        assertThat(a.bytes(0, 8)).isEqualTo(Side.noise(1, 8));

        assertRefused(Reason.IN_USE, b.domain.region().allocate(8).key(key)::register);
        assertRefused(Reason.IN_USE, b.domain.region().allocate(8).iova(iova)::register);
        region.close();
        assertThat(chosen.register().key()).isEqualTo(key);
        assertRefused(
                Reason.IN_USE,
                chosen.iova(64)
                        .key(b.domain.createWindow(MemoryWindow.Type.TYPE_1).key() ^ 1)::register);
    }

    @Test
    void offsetsReachPastFourGibibytes() {
        pair(QpType.RC);
        MemoryRegion huge = repeated(b, 5 << 10);
        long edge = huge.length() - MIB;
        byte[] message = Arrays.copyOf(a.fill(1), 16);

        a.perform(a.request(16).write(huge.remote().slice(edge - 8, 16))).check();
        b.perform(new SendRequest().local(huge, edge, 8).write(a.region.remote()))
                .check();
        assertThat(message).endsWith(a.bytes(0, 8));
        a.perform(a.request(8).fetchAndAdd(huge.iova() + edge, huge.key(), 1)).check();
        assertThat(message).endsWith(a.bytes(0, 8));
        assertThat(huge.buffer().getLong(0)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"SEND", "WRITE", "READ"})
    void aMessageMayHaveTwoGibibytes(WorkOpcode work) {
        try (Fabric.Devices devices = Fabric.NATIVE.open()) {
            Fabric.Connection link = devices.connect();
            a = link.a();
            b = link.b();
            a.region = repeated(a, 2 << 10);
            b.region = repeated(b, 2 << 10);
            List<ByteBuffer> source = (work == WorkOpcode.READ ? b : a).region.buffers();
            source.get(0).put(0, Side.noise(1, MIB));
            source.get(2047).put(0, Side.noise(2, MIB));
            b.receive(1L << 31);
            SendRequest request = a.request(1L << 31);
            a.post(
                    work == WorkOpcode.SEND
                            ? request
                            : work == WorkOpcode.READ
                                    ? request.read(b.region.remote())
                                    : request.write(b.region.remote()));

            assertThat(a.next().check().length()).isEqualTo(1L << 31);
            assertThat(IntStream.of(0, 2047))
                    .allMatch(i ->
                            a.region.buffers().get(i).equals(b.region.buffers().get(i)));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> a.post(request.addLocal(a.region, 0, 1)))
                    .withMessageContaining("2^31");
        }
    }

    /** The JVM reports a fault in compiled code otherwise than in the interpreter, so this warms up too. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @EnabledOnOs(OS.LINUX)
    void aPersistentFlushLeavesNoDirtyPage(boolean wholeRegion) throws IOException {
        MappedByteBuffer file = mapFile();
        file.put(0, (byte) 1);
        file.force();
        assumeTrue(isClean(), "the temporary folder is in memory");
        pair(QpType.RC);
        RemoteRegion target = b.domain
                .register(file, Access.LOCAL_WRITE, Access.REMOTE_WRITE, Access.FLUSH_PERSISTENT)
                .remote()
                .slice(100_000, 9000);

        a.post(a.request(9000).write(target).signalled(false));
        a.perform(
                        wholeRegion
                                ? a.request(0).flushRegion(target.key(), FlushType.PERSISTENT)
                                : a.request(0).flush(target, FlushType.PERSISTENT))
                .check();
        assertThat(isClean()).isTrue();
    }

    @Test
    void nothingOvertakesAPersistentFlush() {
        script(QpType.RC);
        inject(
                a,
                FLUSH.at(100).to(a.region.remote()).word(2),
                WRITE_ONLY.at(101).to(a.region.remote().slice(0, 1)).bytes(1));
        network.runUntil(() -> a.count(Counter.RCVD_PKTS) == 2, Side.PATIENCE);
        assertThat(a.bytes()).containsOnly(0);
        expect("RESPONSE_ONLY 100", "ACK 101");
    }

    /** A long region from little memory: all its mebibytes but the last are the same one. */
    private MemoryRegion repeated(Side owner, int mebibytes) {
        List<ByteBuffer> parts = new ArrayList<>(
                Collections.nCopies(mebibytes - 1, owner.domain.allocate(MIB).buffer()));
        parts.add(owner.domain.allocate(MIB).buffer());
        return owner.domain.region().buffers(parts).access(setup.access).register();
    }

    private Path file() {
        return folder.resolve("mapped");
    }

    private MappedByteBuffer mapFile() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(file().toFile(), "rw")) {
            return file.getChannel().map(READ_WRITE, 0, FILE_BYTES);
        }
    }

    private boolean isClean() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/smaps")).stream()
                .dropWhile(line -> !line.endsWith(file().toString()))
                .filter(line -> line.contains("_Dirty:"))
                .limit(2)
                .allMatch(line -> line.endsWith(" 0 kB"));
    }
}
