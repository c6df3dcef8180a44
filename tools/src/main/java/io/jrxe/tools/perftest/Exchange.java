package io.jrxe.tools.perftest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.SideChannel;
import io.jrxe.verbs.Mtu;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** perftest's control protocol. In every step the client writes first, and the server answers with as many bytes. */
final class Exchange {
    /** A peer from 6.28 on compares its options with ours only if we claim to be as new. */
    static final String VERSION = "6.06";

    // perftest reads its peer's version up to the first NUL, and never sees the rest.
    private static final String GREETING = VERSION + "\0jrxe";
    private static final Pattern PEER_VERSION = Pattern.compile("(\\d{1,3}\\.\\d{1,3})[!-~]*\0.*", Pattern.DOTALL);
    private static final int GREETING_BYTES = 16;
    private static final double OLDEST = 5.70;
    private static final double FIRST_UNKNOWN = 7;
    private static final double FIRST_WITH_LONG_RECORDS = 6.29;
    private static final int PAGE = 4096;
    private static final int LARGEST_PAGE = 1 << 21;
    private static final int CACHE_LINE = 64;

    private final SideChannel channel;
    private final boolean client;
    private final boolean binaryKeys;
    private Pause pause = () -> {};
    private int recordLength = PerftestDest.BINARY_LENGTH;

    /** What to do while the peer has not spoken. */
    interface Pause {
        void untilInput() throws InterruptedException;
    }

    /**
     * What the opening settled.
     *
     * @param cycleBuffer how far from the start of our buffer the peer may place small messages
     */
    record Terms(boolean peerIsJrxe, int cycleBuffer, Mtu mtu) {}

    Exchange(SideChannel channel, boolean client, boolean binaryKeys) {
        this.channel = channel;
        this.client = client;
        this.binaryKeys = binaryKeys;
    }

    void pauseWith(Pause pause) {
        this.pause = pause;
    }

    Terms open(Mtu mtu) throws InterruptedException {
        String greeting = new String(swap(Arrays.copyOf(GREETING.getBytes(ISO_8859_1), GREETING_BYTES)), ISO_8859_1);
        if (versionOf(greeting) >= FIRST_WITH_LONG_RECORDS) {
            recordLength = PerftestDest.LONG_BINARY_LENGTH;
        }
        int page = swapInt(PAGE);
        swapInt(CACHE_LINE);
        int mtuCode = swap(new byte[] {(byte) ('0' + mtu.code()), 0})[0] - '0';
        if (page < 0 || page > LARGEST_PAGE || mtuCode < 1 || mtuCode > Mtu.MTU_4096.code()) {
            throw PerftestDest.outOfStep();
        }
        return new Terms(
                greeting.startsWith(GREETING), Math.max(PAGE, page), Mtu.ofCode(Math.min(mtu.code(), mtuCode)));
    }

    /** Also the barrier. The peer keeps the last record that it was given, so every one must be true. */
    PerftestDest swap(PerftestDest ours) throws InterruptedException {
        return binaryKeys
                ? PerftestDest.fromBinary(swap(ours.toBinary(recordLength)))
                : PerftestDest.fromText(swap(ours.toText()));
    }

    Throughput swap(Throughput ours) throws InterruptedException {
        return new Throughput(
                swapLong(ours.size()),
                swapLong(ours.iterations()),
                swapDouble(ours.peak()),
                swapDouble(ours.average()),
                swapDouble(ours.messageRate()));
    }

    long swapLong(long ours) throws InterruptedException {
        return ByteBuffer.wrap(
                        swap(ByteBuffer.allocate(Long.BYTES).putLong(ours).array()))
                .getLong();
    }

    private int swapInt(int ours) throws InterruptedException {
        return ByteBuffer.wrap(
                        swap(ByteBuffer.allocate(Integer.BYTES).putInt(ours).array()))
                .getInt();
    }

    private double swapDouble(double ours) throws InterruptedException {
        return Double.longBitsToDouble(swapLong(Double.doubleToLongBits(ours)));
    }

    private byte[] swap(byte[] ours) throws InterruptedException {
        if (client) {
            channel.write(ours);
        }
        pause.untilInput();
        byte[] theirs = channel.read(ours.length);
        if (!client) {
            channel.write(ours);
        }
        return theirs;
    }

    private double versionOf(String greeting) {
        Matcher version = PEER_VERSION.matcher(greeting);
        if (!version.matches()) {
            throw new Failure(channel.name() + " sent no perftest version; does it run the same program?");
        }
        double number = Double.parseDouble(version.group(1));
        if (number < OLDEST || number >= FIRST_UNKNOWN) {
            throw new Failure(channel.name() + " runs perftest version " + version.group(1)
                    + ", and we speak to 5.70 through 6.x");
        }
        return number;
    }
}
