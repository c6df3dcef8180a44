package io.jrxe.uverbs.verbs;

import io.jrxe.verbs.CompletionStatus;

/** A work request in a ring cannot be carried out. The post is long over, so it ends in its turn with this status. */
final class BadRequest extends Exception {
    private static final long serialVersionUID = 1;

    final CompletionStatus status;

    BadRequest(CompletionStatus status, String cause) {
        super(cause, null, false, false);
        this.status = status;
    }

    static BadRequest malformed(String cause) {
        return new BadRequest(CompletionStatus.LOCAL_OPERATION_ERROR, cause);
    }
}
