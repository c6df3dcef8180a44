package io.jrxe.verbs;

import io.jrxe.internal.Checks;
import java.util.List;

/** The largest payload of one packet ({@code ibv_mtu}). Both ends of a connection must use the same. */
public enum Mtu {
    /** 256 bytes. */
    MTU_256(1),
    /** 512 bytes. */
    MTU_512(2),
    /** 1024 bytes: what an ordinary Ethernet link carries. */
    MTU_1024(3),
    /** 2048 bytes. */
    MTU_2048(4),
    /** 4096 bytes. */
    MTU_4096(5);

    private static final List<Mtu> ALL = List.of(values());

    private final int code;

    Mtu(int code) {
        this.code = code;
    }

    /**
     * The MTU of this size.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static Mtu ofBytes(int bytes) {
        if (Integer.bitCount(bytes) != 1 || bytes < MTU_256.bytes() || bytes > MTU_4096.bytes()) {
            throw new IllegalArgumentException("MTU " + bytes + " is not 256, 512, 1024, 2048 or 4096");
        }
        return ofCode(Integer.numberOfTrailingZeros(bytes / 128));
    }

    /**
     * The MTU with this InfiniBand code.
     *
     * @throws IllegalArgumentException unless the code is 1 to 5
     */
    public static Mtu ofCode(int code) {
        return ALL.get(Checks.range("MTU code", code, 1, 5) - 1);
    }

    /** The size in bytes. */
    public int bytes() {
        return 128 << code;
    }

    /** The InfiniBand code, 1 to 5. */
    public int code() {
        return code;
    }
}
