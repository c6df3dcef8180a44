package io.jrxe.uverbs.file;

import io.jrxe.uverbs.abi.Answer;

/** What stands behind a descriptor of a program (Linux: {@code file_operations}). It is called on the server's thread. */
public interface OpenFile {
    /** A refusal is thrown, as an {@link Errno} or as what jrxe's own calls throw. */
    Answer execute(Call call);

    /** The last process that had the descriptor has closed it, or has ended. */
    void release();
}
