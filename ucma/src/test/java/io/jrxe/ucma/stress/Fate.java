package io.jrxe.ucma.stress;

/** What a caller may conclude about its request. */
enum Fate {
    DONE,
    /** It was given up, and cannot have run. */
    NEVER,
    /** It was given up or cut off, and may have run or may yet. */
    MAYBE
}
