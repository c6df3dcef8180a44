package io.jrxe.internal.mad;

/**
 * The capability word: what a jrxe can do beyond the standard. It travels in the transaction id of a REQ, a REP and a DREQ, which the
 * standard leaves to the sender, so no other stack sees anything of it. docs/extension.md has the format.
 */
public final class Capabilities {
    /** It recovers from loss selectively. */
    public static final int SELECTIVE_RECOVERY = 1;
    /** It is probing the listener's own port, and would rather use that. */
    public static final int PREFERS_FLOW = 1 << 1;
    /** In a DREQ: it has finished its work, and ends the connection on purpose. */
    public static final int SHUT_DOWN = 1 << 2;
    /** It answers a REJ for the path MTU with a smaller offer, where Linux gives up. Every jrxe does. */
    public static final int OFFERS_SMALLER_MTU = 1 << 31;

    // Five bits hold the logarithm of the longest SEND that it takes, or 0.
    private static final int LIMIT_SHIFT = 8;
    private static final int LIMIT_MASK = 31;

    /** "jrxe". Linux's transaction ids are small. */
    private static final long REQUEST_TAG = 0x6A727865;
    /** "JRXE". A server that knows nothing of this echoes the request's. */
    private static final long REPLY_TAG = 0x4A525845;

    private Capabilities() {}

    /** The transaction id of a request. The sender's communication id makes it unique. */
    public static long inRequest(int localId, int capabilities) {
        return REQUEST_TAG << Integer.SIZE | Integer.toUnsignedLong(localId ^ capabilities);
    }

    public static long inReply(int capabilities) {
        return REPLY_TAG << Integer.SIZE | Integer.toUnsignedLong(capabilities);
    }

    /** For a power of two, or 0 to tell none. */
    public static int ofMessageLimit(int bytes) {
        return bytes == 0 ? 0 : Integer.numberOfTrailingZeros(bytes) << LIMIT_SHIFT;
    }

    /** The longest SEND that the message's sender takes, as far as it tells. */
    public static long messageLimit(CmMessage message) {
        int logarithm = (of(message) >>> LIMIT_SHIFT) & LIMIT_MASK;
        return logarithm == 0 ? Long.MAX_VALUE : 1L << logarithm;
    }

    public static boolean has(CmMessage message, int capability) {
        return (of(message) & capability) != 0;
    }

    /** Whether the sender of a request looks for the word in the reply. Others get their transaction id back. */
    public static boolean areReadBy(CmMessage request) {
        return has(request, ~OFFERS_SMALLER_MTU);
    }

    private static int of(CmMessage message) {
        long word = message.ids().transaction();
        long tag = word >>> Integer.SIZE;
        if (message instanceof CmMessage.Req || message instanceof CmMessage.Dreq) {
            return tag == REQUEST_TAG ? ((int) word ^ message.ids().local()) | OFFERS_SMALLER_MTU : 0;
        }
        return message instanceof CmMessage.Rep && tag == REPLY_TAG ? (int) word : 0;
    }
}
