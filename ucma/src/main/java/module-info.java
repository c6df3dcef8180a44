import org.jspecify.annotations.NullMarked;

/** Endpoints, the easy way in, and the connection manager's event file. */
@NullMarked
module io.jrxe.ucma {
    requires transitive io.jrxe.cma;
    requires static org.jspecify;

    exports io.jrxe.ucma;
}
