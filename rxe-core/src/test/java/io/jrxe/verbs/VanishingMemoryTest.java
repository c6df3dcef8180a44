package io.jrxe.verbs;

import static io.jrxe.testing.Side.assertRefused;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.jrxe.testing.Arenas;
import io.jrxe.testing.Fabric;
import io.jrxe.testing.Log;
import io.jrxe.testing.MemoryUse;
import io.jrxe.testing.Side;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Real memory that goes away, as this JVM reports it. {@code testing/memory-faults} runs these on each JDK and with each
 * compiler, and supplies the small disk.
 */
@EnabledOnOs(OS.LINUX)
class VanishingMemoryTest {
    private static final int LENGTH = 1024;
    private static final int WARM_ROUNDS = Integer.getInteger("jrxe.test.warmRounds", 100);
    private static final Access[] EVERY_RIGHT = Side.EVERY_RIGHT.toArray(Access[]::new);
    private static final Access[] FILE_RIGHTS = Stream.of(EVERY_RIGHT)
            .filter(right -> right != Access.REMOTE_ATOMIC)
            .toArray(Access[]::new);
    private static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    @AutoClose
    private final Log log = new Log();

    @AutoClose
    private final Fabric.Devices devices = Fabric.NATIVE.open();

    @TempDir
    private Path folder;

    static Stream<Arguments> uses() {
        return Stream.of(MemoryUse.values())
                .flatMap(use -> Stream.of(true, false)
                        .filter(local -> !local || use.usesLocalMemory())
                        .map(local -> Arguments.of(use, local)));
    }

    /** An atomic's result may go to a file, but its target cannot be one. */
    static Stream<Arguments> usesOfFiles() {
        return uses().filter(row -> (boolean) row.get()[1] || !isAtomic((MemoryUse) row.get()[0]));
    }

    static Stream<Arguments> stores() {
        return usesOfFiles().filter(row -> switch ((MemoryUse) row.get()[0]) {
            case READ -> (boolean) row.get()[1];
            case FETCH_AND_ADD, COMPARE_AND_SWAP -> true;
            case GLOBAL_FLUSH, PERSISTENT_FLUSH -> false;
            default -> !(boolean) row.get()[1];
        });
    }

    /** An error that the JVM had kept back would surface in this work. */
    @AfterEach
    void otherConnectionsLive() {
        Fabric.Connection other = devices.connect();
        other.a()
                .perform(other.a().request(8192).read(other.b().region.remote()))
                .check();
        assertThat(new byte[0][0]).isEmpty();
        assertThat(log.lines).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("usesOfFiles")
    void aTruncatedFile(MemoryUse use, boolean local) throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("file"), CREATE, READ, WRITE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, LENGTH);
            warmUp(use, local, buffer);
            file.truncate(0);
            assertThat(assertFails(use, local, buffer)).contains("truncated");
        }
    }

    @Test
    void aTruncatedFileOutsideAnyRequest() throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("file"), CREATE, READ, WRITE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, LENGTH);
            file.truncate(0);
            Side side = devices.connect().a();
            assertRefused(
                    RdmaException.Reason.WORK_FAILED,
                    () -> side.domain.register(buffer).pollByte(0));
            assertThat(side.perform(new SendRequest().inline(buffer)).status())
                    .isEqualTo(CompletionStatus.LOCAL_PROTECTION_ERROR);
        }
    }

    /** All that is stored is zeros, which is also what a hole reads as. */
    @ParameterizedTest
    @MethodSource("stores")
    @EnabledIfSystemProperty(named = "jrxe.test.smallDisk", matches = ".+")
    void aHoleOnAFullDisk(MemoryUse use, boolean local) throws IOException {
        Path disk = Path.of(System.getProperty("jrxe.test.smallDisk"));
        Path sparse = Files.createTempFile(disk, "sparse", "");
        Path filler = Files.createTempFile(disk, "filler", "");
        try (FileChannel file = FileChannel.open(sparse, READ, WRITE);
                FileChannel rest = FileChannel.open(filler, WRITE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 64 << 20);
            warmUp(use, local, buffer.slice(0, LENGTH));
            assertThatIOException().isThrownBy(() -> {
                for (int i = 0; i < 20_000; i++) {
                    rest.write(ByteBuffer.allocate(1024));
                }
            });
            assertThat(assertFails(use, local, buffer.slice(32 << 20, LENGTH))).contains("disk is full");
            file.truncate(0);
        } finally {
            Files.delete(sparse);
            Files.delete(filler);
        }
    }

    @ParameterizedTest
    @MethodSource("uses")
    @EnabledForJreRange(min = JRE.JAVA_22)
    void aClosedArena(MemoryUse use, boolean local) throws Exception {
        ByteBuffer buffer;
        try (AutoCloseable arena = Arenas.open("ofShared")) {
            buffer = Arenas.allocate(arena, LENGTH);
            warmUp(use, local, buffer);
        }
        assertThat(assertFails(use, local, buffer)).contains("closed");
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_22)
    void aConfinedArenaIsRefusedByName() throws Exception {
        try (AutoCloseable arena = Arenas.open("ofConfined")) {
            ByteBuffer buffer = Arenas.allocate(arena, LENGTH).slice(8, 8).asReadOnlyBuffer();
            ProtectionDomain domain = devices.one().createProtectionDomain();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> domain.register(buffer))
                    .withMessageContaining("confined arena");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> new SendRequest().fastRegister(domain.createFastRegion(), 0, List.of(buffer)))
                    .withMessageContaining("confined arena");
        }
    }

    @Test
    void atomicsOnAMappedFileAreRefusedByNameHoweverTheyAreGranted() throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("file"), CREATE, READ, WRITE)) {
            ByteBuffer mapped =
                    file.map(FileChannel.MapMode.READ_WRITE, 0, LENGTH).slice(8, 64);
            Side side = devices.connect().a();
            List<ByteBuffer> mixed = List.of(ByteBuffer.allocateDirect(64).alignedSlice(8), mapped);
            String refusal = "REMOTE_ATOMIC cannot be granted on a mapped file";
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> side.domain
                            .region()
                            .buffers(mixed)
                            .access(EVERY_RIGHT)
                            .register())
                    .withMessageContaining(refusal);
            assertThatIllegalArgumentException()
                    .isThrownBy(
                            () -> new SendRequest().fastRegister(side.domain.createFastRegion(), 0, mixed, EVERY_RIGHT))
                    .withMessageContaining(refusal);
            MemoryRegion region = side.domain.register(mapped, Access.LOCAL_WRITE, Access.WINDOW_BIND);
            MemoryWindow window = side.domain.createWindow(MemoryWindow.Type.TYPE_2);
            assertThat(side.perform(new SendRequest().bind(window, region, 0, 8, Access.REMOTE_ATOMIC))
                            .cause())
                    .contains(refusal);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void memoryThatItsOwnerIsChangingIsNotGoneAndLosesNoUpdate(boolean mapped) throws IOException {
        try (FileChannel file = FileChannel.open(folder.resolve("file"), CREATE, READ, WRITE)) {
            ByteBuffer words = mapped
                    ? file.map(FileChannel.MapMode.READ_WRITE, 0, 16)
                    : ByteBuffer.allocateDirect(64).alignedSlice(8);
            Fabric.Connection link = devices.connect();
            Side a = link.a();
            RemoteRegion remote = link.b()
                    .domain
                    .register(words, mapped ? FILE_RIGHTS : EVERY_RIGHT)
                    .remote();
            AtomicBoolean stop = new AtomicBoolean();
            CompletableFuture<Long> owner = CompletableFuture.supplyAsync(() -> {
                long adds = 0;
                for (; !stop.get(); adds++) {
                    long unused = (long) LONGS.getAndAdd(words, 0, 1L);
                    LONGS.setVolatile(words, 8, adds % 2 == 0 ? 0x5A5A5A5A5A5A5A5AL : 0xA5A5A5A5A5A5A5A5L);
                }
                return adds;
            });
            int rounds = 3000;
            try {
                for (int i = 0; i < rounds; i++) {
                    if (!mapped) {
                        a.post(a.request(8)
                                .fetchAndAdd(remote.address(), remote.key(), 1)
                                .signalled(false));
                    }
                    a.post(a.request(8).write(remote.slice(8, 8)).signalled(false));
                    a.perform(a.request(16).read(remote)).check();
                }
            } finally {
                stop.set(true);
            }
            assertThat(owner.join() + (mapped ? 0 : rounds)).isEqualTo((long) LONGS.getVolatile(words, 0));
        }
    }

    private void warmUp(MemoryUse use, boolean local, ByteBuffer buffer) {
        Fabric.Connection link = devices.connect();
        use(use, link, local, buffer);
        for (int i = 0; i < (use == MemoryUse.PERSISTENT_FLUSH ? 1 : WARM_ROUNDS); i++) {
            link.a()
                    .perform(use.prepare(link.a().region, link.b(), link.b().region))
                    .check();
            link.b().cq.poll(new Completion());
        }
    }

    /** Returns the cause, as the end with the memory tells it. */
    private String assertFails(MemoryUse use, boolean local, ByteBuffer buffer) {
        Fabric.Connection link = devices.connect();
        use(use, link, local, buffer);
        assertThat(link.a()
                        .perform(use.prepare(link.a().region, link.b(), link.b().region))
                        .status())
                .isEqualTo(local ? CompletionStatus.LOCAL_PROTECTION_ERROR : CompletionStatus.REMOTE_OPERATION_ERROR);
        return (local ? link.a() : link.b()).qp.failure();
    }

    private static boolean isAtomic(MemoryUse use) {
        return use == MemoryUse.FETCH_AND_ADD || use == MemoryUse.COMPARE_AND_SWAP;
    }

    private static void use(MemoryUse use, Fabric.Connection link, boolean local, ByteBuffer buffer) {
        Side owner = local ? link.a() : link.b();
        owner.region = owner.domain.register(buffer, !local && isAtomic(use) ? EVERY_RIGHT : FILE_RIGHTS);
        (local ? link.b() : link.a()).allocate(LENGTH);
    }
}
