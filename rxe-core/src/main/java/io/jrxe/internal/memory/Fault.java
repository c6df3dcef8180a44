package io.jrxe.internal.memory;

/** Why a request cannot be carried out. The transport turns it into a NAK, a completion status or an event. */
public final class Fault extends Exception {
    private static final long serialVersionUID = 1;

    public final Category category;

    public Fault(Category category, String message) {
        super(message, null, false, false);
        this.category = category;
    }

    public String reason() {
        return String.valueOf(getMessage());
    }

    public enum Category {
        /** The opcode is out of order, or asks for what cannot be done. */
        INVALID_REQUEST,
        /** The length or alignment is wrong, or the queue pair does not allow the request. */
        VIOLATION,
        /** The key, the range or the right is wrong. */
        ACCESS,
        /** The message does not fit its receive. */
        TOO_LONG,
        /** Local memory is closed, invalid or unreadable. */
        LOCAL_MEMORY,
        /** A window cannot be bound as asked. */
        BIND
    }
}
