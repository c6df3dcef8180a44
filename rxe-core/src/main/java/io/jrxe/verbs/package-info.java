/**
 * The verbs: devices, memory, queue pairs and completions, as in libibverbs. Start at {@link io.jrxe.verbs.Rxe}.
 *
 * <p>Every resource can be closed in any state, and twice; closing one closes what depends on it. A close
 * returns once that is done, whichever thread began it, unless it is called from a callback. What a correct
 * program can meet throws {@link io.jrxe.verbs.RdmaException}; misuse throws {@link java.lang.IllegalArgumentException}
 * or {@link java.lang.IllegalStateException}.
 */
package io.jrxe.verbs;
