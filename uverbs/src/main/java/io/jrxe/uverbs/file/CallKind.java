package io.jrxe.uverbs.file;

/** What the preloaded library asks for ({@code jrxe_kind}), in the order of its numbers. */
public enum CallKind {
    OPEN_VERBS,
    OPEN_CM,
    OPEN_EVENTS,
    OPEN_MEMORY,
    WRITE,
    UNMAP
}
