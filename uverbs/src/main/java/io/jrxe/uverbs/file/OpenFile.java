package io.jrxe.uverbs.file;

import io.jrxe.uverbs.abi.Answer;

/** What stands behind a descriptor of a program (Linux: {@code file_operations}). It is called on the server's thread. */
public interface OpenFile {
    /** A refusal is thrown, as an {@link Errno} or as what jrxe's own calls throw. */
    Answer execute(Call call);

    /** A call could not be made, for want of descriptors. */
    default void onFailedCall() {}

    /** The last process that had the descriptor has closed it, or has ended. */
    void release();
}
