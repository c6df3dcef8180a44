module consumer {
    requires io.jrxe.ucma;
}
