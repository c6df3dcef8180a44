package io.jrxe.tools.common;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads whole numbers as the Linux programs do. Those that use {@code strtol} take a leading 0 for octal. */
public final class Numbers {
    private static final Pattern FORM = Pattern.compile("([+-]?)(?:0[xX](\\p{XDigit}+)|(0\\d+)|(\\d+))");

    private Numbers() {}

    /** Hexadecimal is taken even where the Linux program would read it as 0. */
    public static long parse(String text, boolean octal) {
        Matcher parts = FORM.matcher(text.strip());
        if (!parts.matches()) {
            throw new TypeConversionException("'" + text + "' is not a whole number");
        }
        boolean hex = parts.group(2) != null;
        boolean padded = parts.group(3) != null;
        try {
            return Long.parseLong(
                    parts.group(1) + parts.group(hex ? 2 : padded ? 3 : 4), hex ? 16 : padded && octal ? 8 : 10);
        } catch (NumberFormatException e) {
            throw new TypeConversionException("'" + text + "' is "
                    + (padded && octal ? "no octal number, which its leading 0 asks for" : "too large"));
        }
    }

    static int parseInt(String text, boolean octal) {
        long number = parse(text, octal);
        if (number != (int) number) {
            throw new TypeConversionException("'" + text + "' is too large");
        }
        return (int) number;
    }

    /** For the odd option that is read otherwise than the rest of its program's. */
    public static final class Strtol implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return parseInt(text, true);
        }
    }

    /** For jrxe's own options. */
    public static final class Decimal implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            return parseInt(text, false);
        }
    }
}
