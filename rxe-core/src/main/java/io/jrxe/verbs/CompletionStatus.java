package io.jrxe.verbs;

/** How a work request ended ({@code ibv_wc_status}). */
public enum CompletionStatus {
    /** It was done. */
    SUCCESS(0, "SUCCESS"),
    /** The message was longer than the receive's buffers. */
    LOCAL_LENGTH_ERROR(1, "LOC_LEN_ERR"),
    /** The request could not be carried out locally, such as the invalidation of a key that does not allow it. */
    LOCAL_OPERATION_ERROR(2, "LOC_QP_OP_ERR"),
    /** A local region was closed, invalid or unreadable when it was needed. */
    LOCAL_PROTECTION_ERROR(4, "LOC_PROT_ERR"),
    /** The queue pair failed first; {@link Completion#cause()} tells why. */
    FLUSHED(5, "WR_FLUSH_ERR"),
    /** A window could not be bound. */
    WINDOW_BIND_ERROR(6, "MW_BIND_ERR"),
    /** The peer's response was of the wrong kind or length. */
    BAD_RESPONSE(7, "BAD_RESP_ERR"),
    /** The peer's WRITE with immediate data, which took this receive, had no right to its target. */
    LOCAL_ACCESS_ERROR(8, "LOC_ACCESS_ERR"),
    /** The responder found the request invalid: too long, misaligned, or not allowed on its queue pair. */
    REMOTE_INVALID_REQUEST(9, "REM_INV_REQ_ERR"),
    /** The responder refused the key, the range or the right. */
    REMOTE_ACCESS_ERROR(10, "REM_ACCESS_ERR"),
    /** The responder could not carry the request out. */
    REMOTE_OPERATION_ERROR(11, "REM_OP_ERR"),
    /** The peer did not acknowledge within the retries. */
    RETRY_EXCEEDED(12, "RETRY_EXC_ERR"),
    /** The peer posted no receive within the RNR retries. */
    RNR_RETRY_EXCEEDED(13, "RNR_RETRY_EXC_ERR"),
    /** The host refused to send a UC or UD packet, for want of a route or the like. The queue pair carries on. */
    GENERAL_ERROR(21, "GENERAL_ERR");

    private final int code;
    private final String suffix;

    CompletionStatus(int code, String suffix) {
        this.code = code;
        this.suffix = suffix;
    }

    /** The number that libibverbs uses. */
    public int code() {
        return code;
    }

    /** The name that libibverbs uses, such as {@code IBV_WC_RETRY_EXC_ERR}. */
    public String verbsName() {
        return "IBV_WC_" + suffix;
    }
}
