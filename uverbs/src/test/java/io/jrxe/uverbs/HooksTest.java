package io.jrxe.uverbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The module stands on the public API, and on the insides that docs/architecture.md names. */
class HooksTest {
    @Test
    void itImportsNoOtherInsides() throws IOException {
        String page = Files.readString(Path.of("../docs/architecture.md"));
        Pattern internal = Pattern.compile("import (?:static )?io\\.jrxe\\.internal[.a-z]*\\.([A-Z]\\w*)");
        Set<String> used = new TreeSet<>();
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                internal.matcher(Files.readString(file)).results().forEach(found -> used.add(found.group(1)));
            }
        }
        String section = page.substring(page.indexOf("## Playing the kernel"));
        assertThat(used).isNotEmpty().allSatisfy(name -> assertThat(section).contains("`" + name));
    }
}
