package io.jrxe.internal.eventfile;

import io.jrxe.cma.CmEvent;

/** Reads an event file for another process, which waits on a descriptor. It is called under the file's lock. */
public interface EventReader {
    /** An event that it does not want is never queued. It must want every request. */
    boolean wants(CmEvent event);

    /** Follows everything that may have changed whether events wait. */
    void setReadable(boolean readable);
}
