package io.jrxe.tools.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class QuirksPageTest {
    @Test
    void everyDifferenceThatTheTestAllowsIsDocumented() throws IOException {
        assertThat(Files.readString(Path.of("../docs/rxe-quirks.md")))
                .contains(Scenario.all()
                        .flatMap(scenario -> scenario.quirks().stream())
                        .map(quirk -> "| " + quirk.name() + " |")
                        .toList());
    }
}
