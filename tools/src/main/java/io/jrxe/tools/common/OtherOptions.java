package io.jrxe.tools.common;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;

/**
 * The options of a Linux program that do nothing here, each with its reason. In a row's names, {@code =} follows one that
 * takes a value.
 */
public final class OtherOptions {
    private final List<Row> rows = new ArrayList<>();

    /** The run is the same with or without them. */
    public OtherOptions ignore(String reason, String names) {
        rows.add(new Row(false, reason, names));
        return this;
    }

    /** The run would not be what they ask for. */
    public OtherOptions refuse(String reason, String names) {
        rows.add(new Row(true, reason, names));
        return this;
    }

    void addTo(CommandSpec command) {
        for (Row row : rows) {
            for (String word : row.names.split("\\s+", -1)) {
                String name = word.replace("=", "");
                OptionSpec.Builder option = OptionSpec.builder(name)
                        .type(word.endsWith("=") ? String.class : boolean.class)
                        .hidden(true);
                if (row.refused) {
                    option.parameterConsumer((arguments, own, all) -> {
                        throw new ParameterException(
                                all.commandLine(), "the option " + name + " is not supported: " + row.reason);
                    });
                }
                command.addOption(option.build());
            }
        }
    }

    /** Lines for the help. */
    List<String> describe() {
        return rows.stream()
                .map(row -> (row.refused ? "Refused (" : "Ignored (") + row.reason + "): "
                        + row.names.replace("=", "").replaceAll("\\s+", " "))
                .toList();
    }

    private record Row(boolean refused, String reason, String names) {}
}
