package io.jrxe.tools.differential;

import java.net.Inet4Address;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One end of a scenario. It commands an agent, and notes what happens in words that do not depend on the stack. */
final class ScenarioEnd {
    private static final int COMPLETION_MS = 10_000;
    private static final int SILENCE_MS = 20;
    private static final List<String> STATUSES = List.of(("SUCCESS LOC_LEN_ERR LOC_QP_OP_ERR 3 LOC_PROT_ERR"
                    + " WR_FLUSH_ERR MW_BIND_ERR BAD_RESP_ERR LOC_ACCESS_ERR REM_INV_REQ_ERR REM_ACCESS_ERR REM_OP_ERR"
                    + " RETRY_EXC_ERR RNR_RETRY_EXC_ERR")
            .split(" "));

    /** A range of a region or window. As a string it is an element of {@code sge}. */
    record Memory(int region, int offset, int length, long address, long key) {
        Memory slice(int from, int size) {
            return new Memory(region, offset + from, size, address + from, key);
        }

        Memory withKey(long otherKey) {
            return new Memory(region, offset, length, address, otherKey);
        }

        /** The words that aim a request at this range. */
        String remote() {
            return " address=" + address + " key=" + key;
        }

        @Override
        public String toString() {
            return region + ":" + offset + ":" + length;
        }
    }

    /** Ends a script whose request never left its own side. */
    static final class Refused extends RuntimeException {
        private static final long serialVersionUID = 1;

        Refused(String message) {
            super(message);
        }
    }

    private final String role;
    private final Agent agent;
    private final List<String> transcript;
    private final List<Memory> regions = new ArrayList<>();
    private final List<String> firstSums = new ArrayList<>();
    private final Map<String, String> aliases = new HashMap<>();
    private final String qpNumber;
    private int lastId;

    ScenarioEnd(String role, Agent agent, String settings, List<String> transcript) {
        this.role = role;
        this.agent = agent;
        this.transcript = transcript;
        this.qpNumber = agent.run("begin " + settings);
    }

    boolean isIpv4() {
        return agent.address() instanceof Inet4Address;
    }

    void connect(ScenarioEnd peer, String settings) {
        aliases.put("from=" + peer.qpNumber, "from=peer");
        aliases.put(HexFormat.of().formatHex(agent.address().getAddress()), "-address-");
        aliases.put(HexFormat.of().formatHex(peer.agent.address().getAddress()), "-address-");
        run("connect " + settings + " peer=" + peer.agent.address().getHostAddress() + " qpn=" + peer.qpNumber);
    }

    /** Registers memory with contents that no other region of the scenario has. */
    Memory region(int size, String access) {
        int seed = (role.hashCode() & 0xff00) + regions.size();
        Memory region = locate(regions.size(), 0, size, "region size=" + size + " seed=" + seed + " access=" + access);
        regions.add(region);
        firstSums.add(sum(region));
        return region;
    }

    Memory window(int type, Memory range, String access) {
        String command = "window type=" + type + " id=" + ++lastId + " sge=" + range + " access=" + access;
        Memory window = locate(range.region(), range.offset(), range.length(), command);
        aliases.put("invalidated=" + window.key(), "invalidated=window");
        completes(1);
        if (transcript.get(transcript.size() - 1).contains("MW_BIND_ERR")) {
            throw new Refused(role + " refused to bind");
        }
        return window;
    }

    void receive(Object sge) {
        run("receive id=" + ++lastId + " sge=" + sge);
    }

    void post(String operation, Object sge, String words) {
        run("post op=" + operation + " id=" + ++lastId + " sge=" + sge + " " + words);
    }

    /** Runs a command, and notes its answer if it has one. */
    void run(String command) {
        String answer = agent.run(command);
        if (answer.equals("refused")) {
            throw new Refused(role + " refused to " + Command.parse(command).verb());
        }
        if (!answer.isEmpty()) {
            note(answer);
        }
    }

    /** Runs a command, and notes nothing. */
    String ask(String command) {
        return agent.run(command);
    }

    String sum(Memory range) {
        return agent.run("sum sge=" + range);
    }

    String peek(Memory range) {
        return agent.run("peek sge=" + range);
    }

    void completes(int count) {
        for (int i = 0; i < count; i++) {
            run("poll ms=" + COMPLETION_MS);
        }
    }

    void staysSilent() {
        run("poll ms=" + SILENCE_MS);
    }

    /** Notes the fields of a datagram's 40 header bytes that the sender decides, then the payload's hash. */
    void noteDatagram(Memory buffer) {
        firstSums.set(buffer.region(), null);
        String header = peek(buffer.slice(0, 40));
        // Left out: the IPv4 id and checksum, and the IPv6 flow label.
        String layout = isIpv4()
                ? ".{40}45(?<class>..)(?<length>.{4}).{4}4000(?<hops>..)11.{4}(?<addresses>.*)"
                : "6(?<class>..).{5}(?<length>.{4})11(?<hops>..)(?<addresses>.*)";
        Matcher fields = Pattern.compile(layout).matcher(header);
        if (!fields.matches()) {
            note("no header");
            return;
        }
        int trafficClass = Integer.parseInt(fields.group("class"), 16);
        int hops = Integer.parseInt(fields.group("hops"), 16);
        note("class " + trafficClass + " hops " + hops + " length " + fields.group("length")
                + fields.group("addresses"));
        note("payload " + sum(buffer.slice(40, buffer.length() - 40)));
    }

    /** Notes what the script did not ask for: further completions, the QP's state, and every byte of every region. */
    void finish() {
        run("poll ms=0");
        note("state " + agent.run("state"));
        for (Memory region : regions) {
            String first = firstSums.get(region.region());
            if (first != null) {
                String sum = sum(region);
                note("region " + region.region() + " " + (sum.equals(first) ? "unchanged" : sum));
            }
        }
    }

    private Memory locate(int region, int offset, int length, String command) {
        String[] answer = agent.run(command).split(" ", 2);
        return new Memory(region, offset, length, Long.parseLong(answer[0]), Long.parseLong(answer[1]));
    }

    private void note(String fact) {
        for (Map.Entry<String, String> alias : aliases.entrySet()) {
            fact = fact.replace(alias.getKey(), alias.getValue());
        }
        transcript.add(role + ": "
                + Pattern.compile("status=(\\d+)")
                        .matcher(fact)
                        .replaceAll(status -> STATUSES.get(Integer.parseInt(status.group(1)))));
    }
}
