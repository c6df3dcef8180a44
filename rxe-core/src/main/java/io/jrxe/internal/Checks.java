package io.jrxe.internal;

/** Argument checks whose messages name the argument. */
public final class Checks {
    private Checks() {}

    public static long range(String name, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(name + " must be " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    public static int range(String name, int value, int min, int max) {
        return (int) range(name, (long) value, min, max);
    }

    public static int bits24(String name, int value) {
        return range(name, value, 0, 0xFFFFFF);
    }

    public static void that(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
