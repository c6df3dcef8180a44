package io.jrxe.bench.run;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One of {@code bin/jrxe}'s perftest programs, between two JVMs.
 *
 * @param commandLine the program and the options that both sides get
 * @param echo whether to show what both sides print
 */
public record Perftest(String commandLine, boolean echo, Network network) implements Trial {
    private static final int PORT = 18515;

    public Perftest(String commandLine, boolean echo) {
        this(commandLine, echo, Network.LOOPBACK);
    }

    @Override
    public Map<Metric, Double> run() throws InterruptedException {
        try {
            Path json = Files.createTempFile("perftest", ".json");
            try {
                runBothSides(json);
                return parse(Files.readString(json));
            } finally {
                Files.delete(json);
            }
        } catch (IOException e) {
            throw new RunFailure("cannot read the results", e);
        }
    }

    /** Reads the JSON of a run with {@code --report_gbits}. */
    static Map<Metric, Double> parse(String json) {
        Map<Metric, Double> figures = new EnumMap<>(Metric.class);
        if (json.contains("\"BW_average\"")) {
            figures.put(Metric.BANDWIDTH, number(json, "BW_average") / Byte.SIZE);
            figures.put(Metric.RATE, number(json, "MsgRate"));
        } else {
            figures.put(Metric.TYPICAL, number(json, "t_typical"));
            figures.put(Metric.P99, number(json, "percentile_99"));
            figures.put(Metric.P999, number(json, "percentile_99.9"));
        }
        return figures;
    }

    private void runBothSides(Path json) throws InterruptedException {
        try (Child server = start(Side.SERVER)) {
            server.awaitListening(PORT);
            try (Child client =
                    start(Side.CLIENT, "--out_json", "--out_json_file=" + json, network.address(Side.SERVER))) {
                for (Child side : List.of(client, server)) {
                    List<String> output = side.awaitSuccess();
                    if (echo) {
                        output.forEach(System.err::println);
                    }
                }
            }
        }
    }

    private Child start(Side side, String... more) {
        List<String> command = new ArrayList<>();
        command.add(Machine.root().resolve("bin/jrxe").toString());
        command.addAll(List.of(commandLine.strip().split(" +")));
        command.addAll(List.of("--report_gbits", "--device", network.address(side)));
        command.addAll(List.of(more));
        return network.start(side, command);
    }

    private static double number(String json, String key) {
        Matcher matcher = Pattern.compile('"' + Pattern.quote(key) + "\"\\s*:\\s*([-+.0-9eE]+)")
                .matcher(json);
        if (!matcher.find()) {
            throw new RunFailure("no " + key + " in the results: " + json);
        }
        return Double.parseDouble(matcher.group(1));
    }
}
