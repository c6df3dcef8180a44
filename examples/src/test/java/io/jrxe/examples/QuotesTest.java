package io.jrxe.examples;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QuotesTest {
    private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^```java\\R(.*?)^```");

    @ParameterizedTest
    @ValueSource(strings = {"README.md", "docs/guide.md", "docs/netty.md", "docs/hardware.md"})
    void everyJavaBlockIsARunOfLinesFromAnExample(String page) throws IOException {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("src"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".java")).toList()) {
                sources.append(unindent(Files.readString(file)));
            }
        }
        List<String> quotes = JAVA_BLOCK
                .matcher(Files.readString(Path.of("..", page)))
                .results()
                .map(block -> unindent(block.group(1)))
                .toList();

        assertThat(quotes).isNotEmpty();
        assertThat(quotes.stream().filter(quote -> sources.indexOf(quote) < 0))
                .as("what %s quotes, but no example says", page)
                .isEmpty();
    }

    private static String unindent(String text) {
        return text.lines().map(String::strip).collect(joining("\n", "\n", "\n"));
    }
}
