package io.jrxe.internal.queue;

import static java.util.Objects.requireNonNull;

import io.jrxe.internal.memory.BufferChain;
import io.jrxe.internal.memory.Chunk;
import io.jrxe.internal.memory.Fault;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The part of a stream that is in memory, by positions that never wrap: in pages of its own, and in buffers that a writer has lent.
 * While it is empty it holds neither.
 */
public final class ByteQueue {
    /** Stands for a loan that was taken back with no copy. Reading it fails the queue pair. */
    private static final Chunk GONE = new Chunk(ByteBuffer.allocate(0));

    private final PagePool pool;
    private final Ring<Piece> pieces = new Ring<>(Piece::new);
    private long head;
    private long tail;

    // Indexes of pieces: the one that was last read, and one before which there is no loan.
    private long cursor;
    private long firstLoan;

    public ByteQueue(PagePool pool) {
        this.pool = pool;
    }

    public long head() {
        return head;
    }

    public long tail() {
        return tail;
    }

    public int size() {
        return (int) (tail - head);
    }

    public void append(ByteBuffer source, int offset, int length) {
        for (int done = 0, part; done < length; done += part, tail += part) {
            Piece last = lastPage();
            part = last.inPiece(tail, length - done);
            last.page().put(last.offsetOf(tail), source, offset + done, part);
        }
    }

    public void appendReadable(ByteBuf source, int offset, int length) {
        for (int done = 0, part; done < length; done += part, tail += part) {
            Piece last = lastPage();
            part = last.inPiece(tail, length - done);
            source.getBytes(source.readerIndex() + offset + done, last.page().array(), last.offsetOf(tail), part);
        }
    }

    /** Appends the start of a user's buffer. */
    public void appendStartOf(BufferChain source, int length) throws Fault {
        for (int done = 0, part; done < length; done += part, tail += part) {
            Piece last = lastPage();
            part = last.inPiece(tail, length - done);
            source.read(done, last.page(), last.offsetOf(tail), part);
        }
    }

    /** How much can be appended without allocating a page. */
    public long spareBytes() {
        return pool.freeBytes() + (pieces.isEmpty() ? 0 : pieces.get(pieces.tail() - 1).end - tail);
    }

    /** Appends all of a buffer without a copy. It is in use until it is discarded, or {@link #endLoans}. */
    public void lend(ByteBuffer slice) {
        Chunk chunk = Chunk.of(slice);
        Piece loan = pieces.add();
        if (pieces.size() > 1) {
            pieces.get(pieces.tail() - 2).end = tail;
        }
        loan.set(tail, slice.capacity(), null, chunk, true);
        tail = loan.end;
    }

    /** How many bytes there are from the first lent one on. */
    public int fromFirstLoan() {
        firstLoan = Math.max(firstLoan, pieces.head());
        while (firstLoan < pieces.tail() && !pieces.get(firstLoan).isLent) {
            firstLoan++;
        }
        return firstLoan == pieces.tail() ? 0 : (int) (tail - Math.max(head, pieces.get(firstLoan).start));
    }

    /** On return no lent buffer is touched any more. Those that were not copied still count as lent. */
    public void endLoans(boolean copy) {
        for (long index = pieces.head(); index < pieces.tail(); index++) {
            Piece piece = pieces.get(index);
            Chunk lent = piece.chunk;
            if (piece.isLent) {
                piece.chunk = GONE;
                if (copy && lent != GONE) {
                    piece.keepCopyOf(lent);
                }
            }
        }
    }

    public void copy(long position, ByteBuffer target, int offset, int length) {
        for (int done = 0, part; done < length; done += part) {
            long at = position + done;
            Piece piece = pieceOf(at);
            part = piece.inPiece(at, length - done);
            if (piece.page != null) {
                target.put(offset + done, piece.page, piece.offsetOf(at), part);
            } else {
                piece.chunk.read(piece.offsetOf(at), target, offset + done, part);
            }
        }
    }

    /** Copies its first bytes to the start of a user's buffer. Nothing may be lent. */
    public void copyTo(BufferChain target, int length) throws Fault {
        for (int done = 0, part; done < length; done += part) {
            long at = head + done;
            Piece piece = pieceOf(at);
            part = piece.inPiece(at, length - done);
            target.write(done, piece.page(), piece.offsetOf(at), part);
        }
    }

    /** Nothing may be lent. */
    public void remove(ByteBuf target, int length) {
        for (int done = 0, part; done < length; done += part) {
            long at = head + done;
            Piece piece = pieceOf(at);
            part = piece.inPiece(at, length - done);
            target.writeBytes(piece.page().array(), piece.offsetOf(at), part);
        }
        discard(length);
    }

    public void discard(int length) {
        head += length;
        while (!pieces.isEmpty() && (pieces.first().end <= head || head == tail)) {
            free(pieces.remove());
        }
    }

    /** Keeps only its first bytes. Nothing may be lent. */
    public void truncate(int length) {
        tail = head + length;
        while (!pieces.isEmpty() && (pieces.get(pieces.tail() - 1).start >= tail || length == 0)) {
            free(pieces.get(pieces.tail() - 1));
            pieces.truncate(pieces.tail() - 1);
        }
        cursor = pieces.head();
    }

    private void free(Piece piece) {
        if (piece.page != null) {
            pool.give(piece.page);
        }
        piece.set(0, 0, null, GONE, false);
    }

    private Piece lastPage() {
        if (pieces.isEmpty() || pieces.get(pieces.tail() - 1).end == tail) {
            ByteBuffer fresh = pool.take();
            pieces.add().set(tail, PagePool.PAGE_BYTES, fresh, GONE, false);
        }
        return pieces.get(pieces.tail() - 1);
    }

    private Piece pieceOf(long position) {
        Objects.checkIndex(position - head, tail - head);
        cursor = Math.max(cursor, pieces.head());
        while (position < pieces.get(cursor).start) {
            cursor--;
        }
        while (position >= pieces.get(cursor).end) {
            cursor++;
        }
        return pieces.get(cursor);
    }

    /** A page, or else a chunk. The last page reaches beyond the tail. */
    private static final class Piece {
        long start;
        long end;

        @Nullable
        ByteBuffer page;

        Chunk chunk = GONE;
        boolean isLent;

        void set(long newStart, int length, @Nullable ByteBuffer newPage, Chunk newChunk, boolean lent) {
            start = newStart;
            end = newStart + length;
            page = newPage;
            chunk = newChunk;
            isLent = lent;
        }

        void keepCopyOf(Chunk lent) {
            try {
                ByteBuffer copy = ByteBuffer.allocate(lent.length());
                lent.read(0, copy, 0, copy.capacity());
                chunk = new Chunk(copy);
                isLent = false;
            } catch (OutOfMemoryError | InternalError noMemoryOrFileTruncated) {
                // Its write fails, and the connection is reset unless the peer has these bytes.
            }
        }

        ByteBuffer page() {
            return requireNonNull(page);
        }

        int offsetOf(long position) {
            return (int) (position - start);
        }

        int inPiece(long position, int length) {
            return (int) Math.min(length, end - position);
        }
    }
}
