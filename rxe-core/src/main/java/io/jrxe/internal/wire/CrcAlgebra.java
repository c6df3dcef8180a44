package io.jrxe.internal.wire;

/** Arithmetic on CRC-32 registers, which are polynomials with x^0 in the top bit. */
final class CrcAlgebra {
    private static final int POLYNOMIAL = 0xEDB88320;
    private static final int ONE = 0x80000000;

    /** Entry n is x^(-8n): multiplying by it runs a register backwards over n zero bytes. */
    private static final int[] BACKWARDS =
            new int[PacketLayout.MAX_PACKET + IpHeader.IPV4_LENGTH + IpHeader.UDP_LENGTH];

    static {
        int power = ONE;
        for (int bytes = 0; bytes < BACKWARDS.length; bytes++) {
            BACKWARDS[bytes] = power;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                power = power < 0 ? (power ^ POLYNOMIAL) << 1 | 1 : power << 1;
            }
        }
    }

    private CrcAlgebra() {}

    static int forwards(int register, int zeroBytes) {
        int result = register;
        for (int bit = 0; bit < zeroBytes * Byte.SIZE; bit++) {
            result = timesX(result);
        }
        return result;
    }

    static int backwards(int register, int zeroBytes) {
        int product = 0;
        int term = register;
        for (int factor = BACKWARDS[zeroBytes]; factor != 0; factor <<= 1) {
            product ^= term & (factor >> 31);
            term = timesX(term);
        }
        return product;
    }

    private static int timesX(int register) {
        return register >>> 1 ^ (POLYNOMIAL & -(register & 1));
    }
}
