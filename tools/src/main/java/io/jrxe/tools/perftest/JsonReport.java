package io.jrxe.tools.perftest;

import io.jrxe.tools.common.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The report for {@code --out_json}, with perftest's keys. No key or value needs escaping. */
final class JsonReport {
    private final List<String> settings = new ArrayList<>();
    private final List<List<String>> results = new ArrayList<>();

    /** Notes a setting, and returns its value for printing. */
    Object setting(String key, Object value) {
        settings.add(member(key, value instanceof Number ? value : "\"" + value + "\""));
        return value;
    }

    void beginResult(long size, long iterations) {
        results.add(new ArrayList<>(List.of(member("MsgSize", size), member("n_iterations", iterations))));
    }

    /** Notes a figure of the latest result, and returns it for printing. */
    double figure(String key, double value) {
        results.get(results.size() - 1)
                .add(member(key, Double.isFinite(value) ? String.format(Locale.ROOT, "%.6f", value) : "null"));
        return value;
    }

    /** As in perftest, {@code results} is the last size's. With several sizes, {@code all_results} has them all. */
    void write(Path file) {
        List<String> parts = new ArrayList<>();
        parts.add(member("test_info", object(settings)));
        parts.add(member("results", results.isEmpty() ? "{}" : object(results.get(results.size() - 1))));
        if (results.size() > 1) {
            parts.add(member(
                    "all_results",
                    results.stream().map(JsonReport::object).collect(Collectors.joining(", ", "[", "]"))));
        }
        try {
            Files.writeString(file, object(parts) + "\n");
        } catch (IOException e) {
            throw Host.cannotWrite(file, e);
        }
    }

    private static String member(String key, Object value) {
        return "\"" + key + "\": " + value;
    }

    private static String object(List<String> members) {
        return "{\n" + String.join(",\n", members).indent(2) + "}";
    }
}
