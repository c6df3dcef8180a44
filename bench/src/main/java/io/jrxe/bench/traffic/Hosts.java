package io.jrxe.bench.traffic;

import io.jrxe.verbs.DeviceOptions;
import io.jrxe.verbs.Rxe;

/** Stacks that can share an address within one process. */
public final class Hosts {
    private Hosts() {}

    public static Rxe onAnyPort() {
        return Rxe.builder()
                .deviceOptions(DeviceOptions.builder().udpPort(0).build())
                .jmx(false)
                .build();
    }
}
