module consumer {
    requires io.jrxe.netty;
    requires io.jrxe.ucma;
}
