package io.jrxe.verbs;

/** Argument checks whose messages name the argument. */
final class Checks {
    private Checks() {}

    static long range(String name, long value, long min, long max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(name + " must be " + min + " to " + max + ", not " + value);
        }
        return value;
    }

    static int range(String name, int value, int min, int max) {
        return (int) range(name, (long) value, min, max);
    }

    static int bits24(String name, int value) {
        return range(name, value, 0, 0xFFFFFF);
    }

    /** Checks a size: one above the device's limit is a refusal, not a mistake. */
    static int size(String name, int value, int min, int limit) {
        if (value > limit) {
            throw new RdmaException(RdmaException.Reason.LIMIT, name + " " + value + " is above the limit of " + limit);
        }
        return range(name, value, min, limit);
    }

    static void that(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
