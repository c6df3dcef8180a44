package io.jrxe.bench.run;

import java.util.Arrays;
import java.util.stream.Collectors;

/** A Markdown table. */
public final class Table {
    private final StringBuilder text = new StringBuilder();

    public Table(String... headings) {
        row((Object[]) headings);
        text.append("| --- ".repeat(headings.length)).append("|\n");
    }

    public void row(Object... cells) {
        text.append(Arrays.stream(cells).map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |\n")));
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
