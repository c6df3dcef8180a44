package io.jrxe.verbs;

/** What a FLUSH makes sure of ({@code ibv_placement_type}). */
public enum FlushType {
    /** Earlier WRITEs can be seen by all. It needs {@link Access#FLUSH_GLOBAL}. */
    GLOBAL,
    /** Earlier WRITEs to a mapped file are on its storage. It needs {@link Access#FLUSH_PERSISTENT}. */
    PERSISTENT
}
