package io.jrxe.uverbs.memory;

import io.jrxe.internal.lane.Lane;
import io.jrxe.uverbs.abi.Answer;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.CallKind;
import io.jrxe.uverbs.file.Descriptor;
import io.jrxe.uverbs.file.OpenFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * A process's {@code /proc/self/mem}, and what it has registered. Nothing pins its pages, so it tells of each range
 * that it unmaps.
 */
public final class ProgramMemory implements OpenFile {
    public static final long MAX_REGION = 1L << 40;

    private static final int CHUNK_BYTES = 1 << 30;
    private static final Comparator<ProgramChunk> BY_ADDRESS =
            Comparator.comparingLong((ProgramChunk chunk) -> chunk.start).thenComparingLong(chunk -> chunk.serial);

    private final Descriptor file;
    private final Lane lane;
    private final ByteBuffer scratch;
    /** By the bit length of their sizes, so that a search for overlaps knows how far back to look. */
    private final Map<Integer, NavigableSet<ProgramChunk>> chunks = new HashMap<>();

    private long serials;
    /** Whether the process was gone when its file was released. If not, it has closed our connection by mistake. */
    private boolean ended;

    /** The scratch buffer is direct, holds a batch of packets, and is guarded by the lane lock. */
    public ProgramMemory(Descriptor file, Lane lane, ByteBuffer scratch) {
        this.file = file;
        this.lane = lane;
        this.scratch = scratch;
    }

    /** The chunks of a region. They meet between aligned words of its iova, so that no atomic spans two. */
    public List<ProgramChunk> add(long start, long length, long iova, long registration) {
        Errno.EINVAL.unless(length >= 0 && length <= MAX_REGION, "a region is longer than max_mr_size");
        Errno.EFAULT.unless(start >= 0 && start + length >= 0, "a region is not in the program's memory");
        List<ProgramChunk> parts = new ArrayList<>();
        for (long done = 0; done < length; ) {
            int size = (int) Math.min(length - done, CHUNK_BYTES - ((iova + done) & 7));
            ProgramChunk chunk = new ProgramChunk(this, start + done, size, serials++, registration);
            alike(chunk).add(chunk);
            parts.add(chunk);
            done += size;
        }
        return parts;
    }

    public void remove(List<ProgramChunk> parts) {
        parts.forEach(chunk -> alike(chunk).remove(chunk));
    }

    @Override
    public Answer execute(Call call) {
        Errno.EINVAL.unless(call.kind == CallKind.UNMAP, "memory takes no commands");
        Struct range = new Struct(Layout.RANGE, call.bytes, 0);
        long start = range.get("start");
        long end = start + range.get("length");
        Errno.EINVAL.unless(start >= 0 && end > start, "no such range can be mapped");
        chunks.forEach((bits, candidates) -> {
            for (ProgramChunk chunk : candidates.subSet(at(start - (1L << bits)), at(end))) {
                if (chunk.start + chunk.length() > start && chunk.registration <= call.registrations()) {
                    lane.run(() -> chunk.unmap(start, end));
                }
            }
        });
        return Answer.none();
    }

    @Override
    public void release() {
        lane.run(() -> {
            ended = hasEnded();
            file.close();
        });
    }

    ByteBuffer scratch() {
        return scratch;
    }

    /** Fills what remains of the buffer. */
    void read(long address, ByteBuffer into) {
        try {
            int length = into.remaining();
            if (ended || file.reader.read(into, address) != length) {
                throw new IOException("the program has unmapped it, or has ended");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Linux lets a WRITE to a dying process succeed, so that its peer's first news is the disconnect. So do we. */
    void write(long address, ByteBuffer from) {
        try {
            int length = from.remaining();
            int written = ended ? 0 : file.writer.write(from, address);
            if (written != 0 && written != length) {
                throw new IOException("the program has unmapped it");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Address 0 of a live process is an error, and of a dead one the end of the file. */
    private boolean hasEnded() {
        try {
            return file.reader.read(scratch.clear().limit(1), 0) < 0;
        } catch (IOException alive) {
            return false;
        }
    }

    private NavigableSet<ProgramChunk> alike(ProgramChunk chunk) {
        return chunks.computeIfAbsent(
                Integer.SIZE - Integer.numberOfLeadingZeros(chunk.length()), bits -> new TreeSet<>(BY_ADDRESS));
    }

    /** Comes before all chunks that start there. */
    private ProgramChunk at(long address) {
        return new ProgramChunk(this, address, 0, -1, 0);
    }
}
