package io.jrxe.internal.wire;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The one table of what each BTH opcode means, and of which headers follow the BTH. */
public final class Opcode {
    /** The services, as an opcode's top three bits. */
    public static final int RC = 0x00, UC = 0x20, UD = 0x60;

    static final int ABSENT = -1;

    private static final int EXTENSION = 0xC0;
    private static final int OF_FLOW = 0xD0;
    private static final int FIRST = 1, LAST = 2, MIDDLE = 0, ONLY = FIRST | LAST;
    private static final @Nullable Opcode[] TABLE = new Opcode[256];

    static {
        for (int service : new int[] {RC, UC}) {
            define(service, Operation.SEND, FIRST);
            define(service | 0x01, Operation.SEND, MIDDLE);
            define(service | 0x02, Operation.SEND, LAST);
            define(service | 0x03, Operation.SEND, LAST, Header.IMMEDIATE);
            define(service | 0x04, Operation.SEND, ONLY);
            define(service | 0x05, Operation.SEND, ONLY, Header.IMMEDIATE);
            define(service | 0x06, Operation.WRITE, FIRST, Header.RETH);
            define(service | 0x07, Operation.WRITE, MIDDLE);
            define(service | 0x08, Operation.WRITE, LAST);
            define(service | 0x09, Operation.WRITE, LAST, Header.IMMEDIATE);
            define(service | 0x0A, Operation.WRITE, ONLY, Header.RETH);
            define(service | 0x0B, Operation.WRITE, ONLY, Header.RETH, Header.IMMEDIATE);
        }
        define(0x0D, Operation.READ_RESPONSE, FIRST, Header.AETH);
        define(0x0E, Operation.READ_RESPONSE, MIDDLE);
        define(0x0F, Operation.READ_RESPONSE, LAST, Header.AETH);
        define(0x10, Operation.READ_RESPONSE, ONLY, Header.AETH);
        define(0x16, Operation.SEND, LAST, Header.IETH);
        define(0x17, Operation.SEND, ONLY, Header.IETH);
        define(UD | 0x04, Operation.SEND, ONLY, Header.DETH);
        define(UD | 0x05, Operation.SEND, ONLY, Header.DETH, Header.IMMEDIATE);
        define(0x81, Operation.CNP, ONLY);
    }

    public static final Opcode READ = define(0x0C, Operation.READ, ONLY, Header.RETH);
    public static final Opcode ACKNOWLEDGE = define(0x11, Operation.ACKNOWLEDGE, ONLY, Header.AETH);
    public static final Opcode ATOMIC_ACKNOWLEDGE =
            define(0x12, Operation.ATOMIC_ACKNOWLEDGE, ONLY, Header.AETH, Header.ATOMIC_ACK);
    public static final Opcode COMPARE_SWAP = define(0x13, Operation.COMPARE_SWAP, ONLY, Header.ATOMIC);
    public static final Opcode FETCH_ADD = define(0x14, Operation.FETCH_ADD, ONLY, Header.ATOMIC);
    public static final Opcode FLUSH = define(0x1C, Operation.FLUSH, ONLY, Header.FETH, Header.RETH);
    public static final Opcode ATOMIC_WRITE = define(0x1D, Operation.ATOMIC_WRITE, ONLY, Header.RETH);

    // The extension between two jrxe ends, in the range that the standard leaves to manufacturers.
    public static final Opcode SELECTIVE_ACK = define(EXTENSION, Operation.SELECTIVE_ACK, ONLY);
    public static final Opcode RESEND = define(EXTENSION | 0x01, Operation.RESEND, ONLY, Header.RETH);
    public static final Opcode PACE = define(EXTENSION | 0x02, Operation.PACE, ONLY);
    public static final Opcode PROBE = define(OF_FLOW, Operation.PROBE, ONLY);
    public static final Opcode PROBE_REPLY = define(OF_FLOW | 0x01, Operation.PROBE_REPLY, ONLY);
    public static final Opcode PING = define(OF_FLOW | 0x02, Operation.PING, ONLY);
    public static final Opcode PONG = define(OF_FLOW | 0x03, Operation.PONG, ONLY);
    public static final Opcode RESET = define(OF_FLOW | 0x04, Operation.RESET, ONLY);

    public final int code;
    public final Operation operation;
    public final boolean first;
    public final boolean last;

    /** The BTH and all that follows it before the payload. */
    public final int headerLength;

    // Offsets from the start of the BTH, or ABSENT. An AtomicETH begins like a RETH, so the two share theirs.
    final int reth;
    final int aeth;
    final int immediate;
    final int ieth;

    private Opcode(int code, Operation operation, int place, Header... headers) {
        this.code = code;
        this.operation = operation;
        first = (place & FIRST) != 0;
        last = (place & LAST) != 0;
        reth = Math.max(offsetOf(Header.RETH, headers), offsetOf(Header.ATOMIC, headers));
        aeth = offsetOf(Header.AETH, headers);
        immediate = offsetOf(Header.IMMEDIATE, headers);
        ieth = offsetOf(Header.IETH, headers);
        int length = PacketLayout.BTH_LENGTH;
        for (Header header : headers) {
            length += header.length;
        }
        headerLength = length;
    }

    public static @Nullable Opcode of(int code) {
        return TABLE[code & 0xFF];
    }

    public static Opcode send(int service, boolean first, boolean last, boolean immediate, boolean invalidate) {
        if (last && invalidate) {
            return known(first ? 0x17 : 0x16);
        }
        return known(service + placeInRun(first, last, immediate));
    }

    public static Opcode write(int service, boolean first, boolean last, boolean immediate) {
        return known(service + 0x06 + placeInRun(first, last, immediate));
    }

    public static Opcode readResponse(boolean first, boolean last) {
        return known(first ? (last ? 0x10 : 0x0D) : (last ? 0x0F : 0x0E));
    }

    public int service() {
        return isExtension() ? RC : code & 0xE0;
    }

    public boolean isExtension() {
        return code >= EXTENSION;
    }

    /** Whether it is one of the {@link FlowPackets}. */
    public boolean isOfFlow() {
        return code >= OF_FLOW;
    }

    public boolean isMiddle() {
        return !first && !last;
    }

    public boolean hasReth() {
        return reth != ABSENT;
    }

    public boolean hasAeth() {
        return aeth != ABSENT;
    }

    public boolean hasImmediate() {
        return immediate != ABSENT;
    }

    public boolean hasInvalidate() {
        return ieth != ABSENT;
    }

    @Override
    public String toString() {
        if (operation != Operation.SEND && operation != Operation.WRITE && operation != Operation.READ_RESPONSE) {
            return operation.name();
        }
        return operation + (first ? (last ? "_ONLY" : "_FIRST") : (last ? "_LAST" : "_MIDDLE"));
    }

    /** SEND and WRITE opcodes each run: first, middle, last, last with immediate, only, only with immediate. */
    private static int placeInRun(boolean first, boolean last, boolean immediate) {
        if (!last) {
            return first ? 0 : 1;
        }
        return (first ? 4 : 2) + (immediate ? 1 : 0);
    }

    private static Opcode known(int code) {
        return Objects.requireNonNull(TABLE[code]);
    }

    private static Opcode define(int code, Operation operation, int place, Header... headers) {
        Opcode opcode = new Opcode(code, operation, place, headers);
        TABLE[code] = opcode;
        return opcode;
    }

    private static int offsetOf(Header wanted, Header[] headers) {
        int offset = PacketLayout.BTH_LENGTH;
        for (Header header : headers) {
            if (header == wanted) {
                return offset;
            }
            offset += header.length;
        }
        return ABSENT;
    }

    private enum Header {
        RETH(16),
        AETH(4),
        DETH(8),
        ATOMIC(28),
        ATOMIC_ACK(8),
        IMMEDIATE(4),
        IETH(4),
        FETH(4);

        final int length;

        Header(int length) {
            this.length = length;
        }
    }
}
