package io.jrxe.tools.rstream;

import java.util.Arrays;
import java.util.Locale;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A value of {@code -T}: its first letter, or any word that begins with its stem. */
enum TestOption {
    SOCKETS("socket"),
    ASYNC("async"),
    BLOCKING("block"),
    FORK("fork"),
    NONBLOCKING("nonblock"),
    RESOLVE("resolve"),
    VERIFY("verify");

    private final String stem;

    TestOption(String stem) {
        this.stem = stem;
    }

    static final class Reader implements ITypeConverter<TestOption> {
        @Override
        public TestOption convert(String text) {
            String word = text.strip().toLowerCase(Locale.ROOT);
            return Arrays.stream(values())
                    .filter(option -> word.startsWith(option.stem) || word.equals(option.stem.substring(0, 1)))
                    .findFirst()
                    .orElseThrow(() -> new TypeConversionException("'" + text + "' is none of a, b, f, n, r, s and v"));
        }
    }
}
