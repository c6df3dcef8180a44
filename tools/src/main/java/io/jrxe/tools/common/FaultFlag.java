package io.jrxe.tools.common;

import io.jrxe.sim.LinkFaults;
import io.jrxe.sim.SimulatedPacket;
import io.jrxe.verbs.Rxe;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A value of {@code --fault}, such as {@code drop,nth=5} or {@code delay=2ms,in,opcode=0x11}. */
final class FaultFlag {
    private static final String FORM = "; give drop, duplicate, damage or delay=TIME, and then any of in, out, psn=N,"
            + " opcode=N, qp=N, nth=N and every=N, with commas between";
    private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) ?(us|ms|s)");
    private static final int CM_QP = 1;

    private final List<Predicate<SimulatedPacket>> tests = new ArrayList<>();
    private final String action;
    private final Duration delay;
    private boolean inbound;
    private boolean namesQp;
    private long nth = 1;
    private boolean repeats;
    private long seen;

    private FaultFlag(String text) {
        String[] terms = text.strip().toLowerCase(Locale.ROOT).split("\\s*[,:]\\s*", -1);
        String[] first = terms[0].split("\\s*=\\s*", 2);
        action = first[0];
        if (!(first.length == 2 ? action.equals("delay") : action.matches("drop|duplicate|damage"))) {
            throw new TypeConversionException("'" + terms[0] + "' is no fault" + FORM);
        }
        delay = first.length == 2 ? timeOf(first[1]) : Duration.ZERO;
        Arrays.stream(terms).skip(1).forEach(this::read);
        if (repeats && !action.equals("drop")) {
            throw new TypeConversionException("every=N is for drop; give --fault several times for the others");
        }
    }

    static void apply(List<FaultFlag> flags, Rxe rxe) {
        for (int i = 0; i < flags.size(); i++) {
            flags.get(i).applyTo(rxe, flags.subList(i + 1, flags.size()));
        }
    }

    private void applyTo(Rxe rxe, List<FaultFlag> later) {
        Predicate<SimulatedPacket> chooses = packet -> {
            boolean chosen = count(packet);
            if (chosen) {
                // Their rules will not be asked, but their nth must not slip.
                later.stream().filter(flag -> flag.inbound == inbound).forEach(flag -> flag.count(packet));
            }
            return chosen;
        };
        LinkFaults faults = inbound ? LinkFaults.inbound(rxe) : LinkFaults.outbound(rxe);
        var unused = switch (action) {
            case "duplicate" -> faults.duplicateOnce(chooses);
            case "damage" -> faults.corruptOnce(chooses);
            case "delay" -> faults.delayOnce(chooses, delay);
            default -> repeats ? faults.drop(chooses) : faults.dropOnce(chooses);
        };
    }

    /** Returns whether its turn has come. The connection manager's packets count only if they are asked for. */
    private boolean count(SimulatedPacket packet) {
        return (namesQp || packet.destinationQp() != CM_QP)
                && tests.stream().allMatch(test -> test.test(packet))
                && ++seen % nth == 0;
    }

    private void read(String term) {
        String[] pair = term.split("\\s*=\\s*", 2);
        switch (pair.length == 2 ? pair[0] + "=" : term) {
            case "in", "out" -> inbound = term.equals("in");
            case "psn=" -> expect(SimulatedPacket::psn, number(pair, 0, QpAddress.MAX_24_BITS));
            case "opcode=" -> expect(SimulatedPacket::opcode, number(pair, 0, 0xff));
            case "qp=" -> {
                namesQp = true;
                expect(SimulatedPacket::destinationQp, number(pair, 0, QpAddress.MAX_24_BITS));
            }
            case "nth=", "every=" -> {
                nth = number(pair, 1, Long.MAX_VALUE);
                repeats = pair[0].equals("every");
            }
            default -> throw new TypeConversionException("'" + term + "' chooses no packet" + FORM);
        }
    }

    private void expect(ToIntFunction<SimulatedPacket> field, long value) {
        tests.add(packet -> field.applyAsInt(packet) == value);
    }

    private static long number(String[] pair, long least, long most) {
        long value = Numbers.parse(pair[1], false);
        if (value < least || value > most) {
            throw new TypeConversionException(pair[0] + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    private static Duration timeOf(String text) {
        Matcher parts = TIME.matcher(text);
        if (!parts.matches()) {
            throw new TypeConversionException("'" + text + "' is not a time such as 500us, 2ms or 1s");
        }
        double unitNs = Map.of("us", 1e3, "ms", 1e6, "s", 1e9).getOrDefault(parts.group(2), 1.0);
        return Duration.ofNanos((long) (Double.parseDouble(parts.group(1)) * unitNs));
    }

    static final class Reader implements ITypeConverter<FaultFlag> {
        @Override
        public FaultFlag convert(String text) {
            return new FaultFlag(text);
        }
    }
}
