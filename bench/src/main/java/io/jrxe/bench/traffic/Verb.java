package io.jrxe.bench.traffic;

/** The operations that are measured. */
public enum Verb {
    WRITE,
    READ,
    SEND,
    FETCH_ADD
}
