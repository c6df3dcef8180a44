package io.jrxe.internal.eventfile;

import io.jrxe.internal.Accessor;
import io.jrxe.ucma.EventFile;

/** All that jrxe's other modules may reach behind this module's exported objects. */
public final class UcmaInternals {
    public static final Accessor<EventFile, UcmaFile> FILE = new Accessor<>();

    private UcmaInternals() {}
}
