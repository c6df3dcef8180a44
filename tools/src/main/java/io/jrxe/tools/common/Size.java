package io.jrxe.tools.common;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a number of bytes as people type it: 4096, 0x1000, 4K, 1M, 1GiB. The units are powers of two. */
public class Size implements ITypeConverter<Integer> {
    private static final Pattern FORM = Pattern.compile("(0X[0-9A-F]+|\\d+) ?(?:([KMG])I?)?B?");

    @Override
    public final Integer convert(String text) {
        Matcher parts = FORM.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new TypeConversionException("'" + text + "' is not a size such as 4096, 64K or 1M");
        }
        long number = Numbers.parse(parts.group(1), this instanceof Strtol);
        int shift = parts.group(2) == null ? 0 : 10 * ("KMG".indexOf(parts.group(2)) + 1);
        if (number > Integer.MAX_VALUE >> shift) {
            throw new TypeConversionException("'" + text + "' is too large: sizes must be under 2G");
        }
        return (int) number << shift;
    }

    /** Takes a leading 0 for octal. */
    public static final class Strtol extends Size {}
}
