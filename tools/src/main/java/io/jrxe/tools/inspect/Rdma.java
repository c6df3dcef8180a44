package io.jrxe.tools.inspect;

import io.jrxe.tools.common.Failure;
import io.jrxe.tools.common.OtherOptions;
import io.jrxe.tools.common.Subcommand;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import picocli.CommandLine.Parameters;

/** The two listings of iproute2's rdma, for the stacks of running JVMs. As there, each word may be shortened. */
public final class Rdma extends Subcommand {
    private static final String DEVICE = "Device";
    private static final String MANAGER = "ConnectionManager";
    private static final String FORM = "give resource show [qp | cm_id | mr] or statistic show, and then any pairs of a"
            + " key and a value to look for, such as pid 1234";

    @Parameters(
            arity = "1..*",
            paramLabel = "WORD",
            description = "resource show [qp | cm_id | mr], or statistic show. Pairs of a key and a value follow, such"
                    + " as 'state RTS'. Without 'pid N', all of this user's JVMs that have a device are shown.")
    List<String> given = List.of();

    private final Deque<String> words = new ArrayDeque<>();

    @Override
    protected OtherOptions otherOptions() {
        return new OtherOptions()
                .ignore("every detail is shown", "-d --details -p --pretty -r --raw")
                .refuse("the lines are pairs of a key and a value; JMX has the same", "-j --json");
    }

    @Override
    public void execute() {
        words.addAll(given);
        boolean statistic = take("statistic");
        if (!statistic && !take("resource")) {
            throw Failure.misuse("'" + words.peek() + "' is not supported; " + FORM);
        }
        boolean unused = take("show") || take("list");
        String kind = Stream.of("qp", "cm_id", "mr")
                .filter(name -> !statistic && name.equals(words.peek()))
                .findFirst()
                .map(name -> words.remove())
                .orElse("");
        Map<String, String> filters = filters();
        String pid = filters.remove("pid");
        List<Long> pids = pid == null ? AttachedJvm.withDevices() : List.of(pidOf(pid));
        if (pids.isEmpty()) {
            throw new Failure("no JVM of this user has a jrxe device open; name one with 'pid N' if you know better");
        }
        for (long each : pids) {
            try (AttachedJvm jvm = new AttachedJvm(each)) {
                if (jvm.find("*").isEmpty()) {
                    note("process " + each
                            + " has no jrxe in JMX: it has no stack, or one that was built with jmx(false)");
                }
                (statistic ? statistics(jvm) : resources(jvm, kind))
                        .stream()
                                .filter(line -> matches(line, filters))
                                .forEach(line -> out().println(line + " pid " + each + " comm java"));
            } catch (IOException | JMException e) {
                Failure failure = new Failure(
                        "cannot read JMX in process " + each + ", which must share this network namespace", e);
                if (pids.size() == 1) {
                    throw failure;
                }
                note(String.valueOf(failure.getMessage()));
            }
        }
    }

    private boolean take(String word) {
        boolean next = !words.isEmpty() && !words.element().isEmpty() && word.startsWith(words.element());
        if (next) {
            words.remove();
        }
        return next;
    }

    private Map<String, String> filters() {
        if (words.size() % 2 != 0) {
            throw Failure.misuse("'" + words.peek() + "' is not supported here; " + FORM);
        }
        Map<String, String> filters = new HashMap<>();
        while (!words.isEmpty()) {
            filters.put(words.remove(), words.remove());
        }
        return filters;
    }

    private static long pidOf(String text) {
        if (!text.matches("\\d{1,10}")) {
            throw Failure.misuse("'" + text + "' is no process id");
        }
        return Long.parseLong(text);
    }

    /** A link may be named with or without its port. */
    private static boolean matches(String line, Map<String, String> filters) {
        String padded = (" " + line + " ").toLowerCase(Locale.ROOT);
        return filters.entrySet().stream().allMatch(filter -> {
            String pair = (" " + filter.getKey() + " " + filter.getValue()).toLowerCase(Locale.ROOT);
            return padded.contains(pair + " ") || padded.contains(pair + "/1 ");
        });
    }

    private static List<String> resources(AttachedJvm jvm, String kind) throws IOException, JMException {
        return switch (kind) {
            case "qp" -> jvm.list(DEVICE, "queuePairs");
            case "mr" -> jvm.list(DEVICE, "regions");
            case "cm_id" -> jvm.list(MANAGER, "ids");
            default -> summary(jvm);
        };
    }

    private static List<String> summary(AttachedJvm jvm) throws IOException, JMException {
        Map<String, List<String>> kinds = new LinkedHashMap<>();
        for (String kind : List.of("qp", "cm_id", "mr")) {
            kinds.put(kind, resources(jvm, kind));
        }
        List<String> lines = new ArrayList<>();
        for (ObjectName device : jvm.find(DEVICE)) {
            String name = nameOf(device);
            StringBuilder line = new StringBuilder(lines.size() + ": " + name + ":");
            kinds.forEach((kind, all) -> line.append(" " + kind + " ")
                    .append(all.stream()
                            .filter(one -> one.startsWith("link " + name + "/") || one.startsWith("dev " + name + " "))
                            .count()));
            lines.add(line.toString());
        }
        return lines;
    }

    private static List<String> statistics(AttachedJvm jvm) throws IOException, JMException {
        List<String> lines = new ArrayList<>();
        for (ObjectName device : jvm.find(DEVICE)) {
            lines.add("link " + nameOf(device) + "/1 " + jvm.counters(device));
        }
        for (ObjectName manager : jvm.find(MANAGER)) {
            lines.add("cm " + ObjectName.unquote(manager.getKeyProperty("id")) + " " + jvm.counters(manager));
        }
        return lines;
    }

    private static String nameOf(ObjectName device) {
        return ObjectName.unquote(device.getKeyProperty("address"));
    }
}
