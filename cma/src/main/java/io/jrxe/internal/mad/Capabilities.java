package io.jrxe.internal.mad;

/**
 * The capability word: what a jrxe can do beyond the standard. It travels in the transaction id of a REQ and a REP, which the
 * standard leaves to the sender, so no other stack sees anything of it. docs/extension.md has the format.
 */
public final class Capabilities {
    /** It recovers from loss selectively. */
    public static final int SELECTIVE_RECOVERY = 1;
    /** It is probing the listener's own port, and would rather use that. */
    public static final int PREFERS_FLOW = 1 << 1;
    /** It answers a REJ for the path MTU with a smaller offer, where Linux gives up. Every jrxe does. */
    public static final int OFFERS_SMALLER_MTU = 1 << 31;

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

    public static boolean has(CmMessage message, int capability) {
        long word = message.ids().transaction();
        long tag = word >>> Integer.SIZE;
        if (message instanceof CmMessage.Req) {
            return tag == REQUEST_TAG
                    && ((((int) word ^ message.ids().local()) | OFFERS_SMALLER_MTU) & capability) != 0;
        }
        return message instanceof CmMessage.Rep && tag == REPLY_TAG && ((int) word & capability) != 0;
    }
}
