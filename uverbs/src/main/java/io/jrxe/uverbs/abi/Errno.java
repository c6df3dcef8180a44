package io.jrxe.uverbs.abi;

import io.jrxe.verbs.RdmaException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The errors that commands end with. x86-64 and AArch64 have the same numbers. */
public enum Errno {
    ENOENT(2),
    EIO(5),
    EBADF(9),
    EAGAIN(11),
    ENOMEM(12),
    EACCES(13),
    EFAULT(14),
    EBUSY(16),
    ENODEV(19),
    EINVAL(22),
    ENFILE(23),
    EMFILE(24),
    ENOSPC(28),
    ENOSYS(38),
    EOPNOTSUPP(95),
    EAFNOSUPPORT(97),
    EADDRINUSE(98),
    EADDRNOTAVAIL(99),
    ENETUNREACH(101);

    /** The cause of a refusal that the libraries expect, and that is not worth telling of. */
    public static final String ROUTINE = "routine";

    public final int number;

    Errno(int number) {
        this.number = number;
    }

    /** EIO stands for those that are not here. */
    public static Errno of(int number) {
        return Arrays.stream(values())
                .filter(errno -> errno.number == number)
                .findFirst()
                .orElse(EIO);
    }

    /** What Linux says where jrxe throws this, or null if jrxe should not have. */
    public static @Nullable Errno of(Throwable thrown) {
        if (thrown instanceof Refusal refusal) {
            return refusal.errno;
        } else if (thrown instanceof RdmaException failure) {
            return switch (failure.reason()) {
                case IN_USE -> EADDRINUSE;
                case ADDRESS_NOT_AVAILABLE -> EADDRNOTAVAIL;
                case UNREACHABLE -> ENETUNREACH;
                case LIMIT, QUEUE_FULL -> ENOMEM;
                case UNSUPPORTED -> EOPNOTSUPP;
                default -> EINVAL;
            };
        }
        return thrown instanceof IllegalArgumentException || thrown instanceof IllegalStateException ? EINVAL : null;
    }

    public RuntimeException because(String cause) {
        return new Refusal(this, cause);
    }

    /** Ends a command with this error unless the condition holds. */
    public void unless(boolean condition, String cause) {
        if (!condition) {
            throw because(cause);
        }
    }

    private static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        final Errno errno;

        Refusal(Errno errno, String cause) {
            super(cause, null, false, false);
            this.errno = errno;
        }
    }
}
