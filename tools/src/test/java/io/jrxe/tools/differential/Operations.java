package io.jrxe.tools.differential;

import static io.jrxe.tools.differential.Scenario.MTU;

import io.jrxe.tools.differential.Scenario.Script;
import io.jrxe.tools.differential.ScenarioEnd.Memory;
import java.util.List;

/** The scenarios in which every request succeeds. */
final class Operations {
    static final String ALL = "local-write,write,read,atomic,bind";

    private static final int[] SIZES = {0, 1, MTU - 1, MTU, MTU + 1, 2 * MTU + 3};
    private static final int SLOT = 3 * MTU;
    private static final String IMMEDIATE = " immediate=0x8badf00d";

    private Operations() {}

    static List<Scenario> all() {
        return List.of(
                works("SEND", "", sends("")),
                works("SEND with immediate", "", sends(IMMEDIATE)),
                works("SEND into an SRQ", "srq=1", sends("")),
                works("WRITE", "", transfers("write", "")),
                works("WRITE with immediate", "", transfers("write", IMMEDIATE)),
                works("READ", "", transfers("read", "")),
                works("UC SEND", "type=UC", sends("")),
                works("UC SEND with immediate", "type=UC", sends(IMMEDIATE)),
                works("UC WRITE", "type=UC", transfers("write", "")),
                works("UC WRITE with immediate", "type=UC", transfers("write", IMMEDIATE)),
                works("UD SEND and its answer", "type=UD", datagrams("")),
                works("UD SEND with immediate", "type=UD", datagrams(IMMEDIATE)),
                works("UD hop limit", "hops=9 type=UD", Operations::oneDatagram)
                        .requesterQuirk("Hop limit", "hops 64", "hops 9"),
                Scenario.of("UD traffic class", "class=0x68 type=UD", "class 104", Operations::oneDatagram)
                        .responderQuirk("Header of a received datagram", "class 104", "class 0"),
                works("UD multicast", "type=UD", Operations::multicast),
                works("atomics", "", Operations::atomics),
                works("ATOMIC WRITE", "", Operations::atomicWrite),
                works("scatter and gather", "", Operations::scatterAndGather),
                works("inline", "", Operations::inline),
                works("a list with unsignalled and fenced requests", "", Operations::list),
                works("more READs than the depth", "depth=1", Operations::manyReads),
                works("empty requests with no key", "", Operations::emptyRequests),
                works("a type 1 window", "", window(1)),
                works("a type 2 window", "", window(2)),
                Scenario.of("SEND with invalidate", "", "invalidated=window", Operations::sendWithInvalidate),
                Scenario.of("solicited events", "", "quiet\nrequester: id=2", Operations::solicited),
                works("a late receive", "", Operations::lateReceive),
                works("a long message at the smallest MTU", "mtu=256", Operations::longMessages),
                works("a long message at the largest MTU", "mtu=4096", Operations::longMessages));
    }

    /** Ends with a SEND, whose arrival shows that the responder has dealt with everything before it. */
    static void sync(ScenarioEnd requester, ScenarioEnd responder) {
        responder.receive("");
        requester.post("send", "", "");
        requester.completes(1);
        responder.completes(1);
    }

    private static Scenario works(String name, String settings, Script script) {
        return Scenario.of(name, settings, "requester: state RTS", script);
    }

    private static Script sends(String words) {
        return (requester, responder) -> {
            Memory source = requester.region(SLOT, "");
            Memory target = responder.region(SLOT * SIZES.length, "local-write");
            for (int i = 0; i < SIZES.length; i++) {
                responder.receive(target.slice(i * SLOT + 5, SLOT - 5));
                requester.post("send", SIZES[i] == 0 ? "" : source.slice(3, SIZES[i]), words);
            }
            requester.completes(SIZES.length);
            responder.completes(SIZES.length);
        };
    }

    private static Script transfers(String operation, String words) {
        return (requester, responder) -> {
            Memory local = requester.region(SLOT * SIZES.length, "local-write");
            Memory remote = responder.region(SLOT * SIZES.length, "local-write," + operation);
            for (int i = 0; i < SIZES.length; i++) {
                if (!words.isEmpty()) {
                    responder.receive("");
                }
                Object sge = SIZES[i] == 0 ? "" : local.slice(i * SLOT + 3, SIZES[i]);
                requester.post(operation, sge, remote.slice(i * SLOT + 5, 0).remote() + words);
            }
            requester.completes(SIZES.length);
            responder.completes(words.isEmpty() ? 0 : SIZES.length);
            sync(requester, responder);
        };
    }

    private static Script datagrams(String words) {
        return (requester, responder) -> {
            Memory source = requester.region(MTU, "");
            for (int size : new int[] {0, 1, MTU - 1, MTU}) {
                Memory target = responder.region(MTU + 48, "local-write");
                responder.receive(target);
                requester.post("send", size == 0 ? "" : source.slice(0, size), words);
                requester.completes(1);
                responder.completes(1);
                responder.noteDatagram(target);
            }
            Memory answer = requester.region(104, "local-write");
            requester.receive(answer);
            responder.run("answer region=3");
            responder.post("send", responder.region(64, ""), "");
            responder.completes(1);
            requester.completes(1);
            requester.noteDatagram(answer);
        };
    }

    private static void oneDatagram(ScenarioEnd requester, ScenarioEnd responder) {
        Memory target = responder.region(104, "local-write");
        responder.receive(target);
        requester.post("send", requester.region(64, ""), "");
        requester.completes(1);
        responder.completes(1);
        responder.noteDatagram(target);
    }

    private static void multicast(ScenarioEnd requester, ScenarioEnd responder) {
        String group = " group=" + (requester.isIpv4() ? "239.1.2.3" : "ff12::4791");
        responder.run("join" + group);
        requester.run("aim" + group);
        oneDatagram(requester, responder);
    }

    private static void atomics(ScenarioEnd requester, ScenarioEnd responder) {
        Memory results = requester.region(40, "local-write");
        Memory counter = responder.region(24, ALL).slice(8, 8);
        requester.post("write", results.slice(0, 8), counter.remote());
        requester.post("add", results.slice(8, 8), counter.remote() + " value=0xfedcba9876543210");
        requester.post("swap", results.slice(16, 8), counter.remote() + " compare=1 value=2");
        requester.completes(3);
        long current = Long.reverseBytes(Long.parseUnsignedLong(requester.peek(results.slice(16, 8)), 16));
        requester.post(
                "swap", results.slice(24, 8), counter.remote() + " compare=0x%x value=0x0102".formatted(current));
        requester.post("add", results.slice(32, 8), counter.remote() + " value=0xffffffffffffffff");
        requester.completes(2);
        responder.run("peek sge=" + counter);
    }

    private static void atomicWrite(ScenarioEnd requester, ScenarioEnd responder) {
        Memory target = responder.region(24, "local-write,write").slice(8, 8);
        requester.post("atomic-write", "", target.remote() + " value=0x0102030405060708");
        requester.completes(1);
        responder.run("peek sge=" + target);
    }

    private static void scatterAndGather(ScenarioEnd requester, ScenarioEnd responder) {
        Memory first = requester.region(SLOT, ALL);
        Memory second = requester.region(SLOT, ALL);
        Memory remote = responder.region(3 * SLOT, ALL);
        String pieces = second.slice(7, 1) + "," + first.slice(100, MTU + 1) + "," + second.slice(50, MTU - 9);
        responder.receive(remote.slice(2000, 13) + "," + remote.slice(1, 1500) + "," + remote.slice(2100, 900));
        requester.post("send", pieces, "");
        requester.post("write", pieces, remote.slice(SLOT, 0).remote());
        requester.post("read", pieces, remote.slice(2 * SLOT, 0).remote());
        requester.completes(3);
        responder.completes(1);
    }

    private static void inline(ScenarioEnd requester, ScenarioEnd responder) {
        Memory source = requester.region(256, "");
        Memory target = responder.region(MTU, ALL);
        responder.receive(target.slice(0, 300));
        requester.post("write", source.slice(1, 255), target.slice(400, 0).remote() + " flags=inline");
        requester.post("send", source.slice(9, 33), "flags=inline");
        requester.completes(2);
        responder.completes(1);
    }

    /** The fence makes the WRITE carry what the READ brought. */
    private static void list(ScenarioEnd requester, ScenarioEnd responder) {
        Memory buffer = requester.region(SLOT, ALL);
        Memory source = responder.region(SLOT, ALL);
        Memory copy = responder.region(SLOT, ALL);
        responder.receive("");
        requester.post("read", buffer, source.remote() + " flags=unsignalled,more");
        requester.post("write", buffer, copy.remote() + " flags=fence,unsignalled,more");
        requester.post("send", "", "");
        requester.completes(1);
        responder.completes(1);
    }

    private static void manyReads(ScenarioEnd requester, ScenarioEnd responder) {
        Memory local = requester.region(8 * SLOT, ALL);
        Memory remote = responder.region(SLOT + 8, ALL);
        for (int i = 0; i < 8; i++) {
            requester.post(
                    "read", local.slice(i * SLOT, SLOT), remote.slice(i, 0).remote() + (i < 7 ? " flags=more" : ""));
        }
        requester.completes(8);
    }

    private static void emptyRequests(ScenarioEnd requester, ScenarioEnd responder) {
        requester.post("write", "", "address=1 key=0");
        requester.post("read", "", "address=1 key=0");
        requester.completes(2);
        sync(requester, responder);
    }

    private static Script window(int type) {
        return (requester, responder) -> {
            Memory local = requester.region(2 * SLOT, ALL);
            Memory region = responder.region(2 * SLOT, "local-write,bind");
            Memory window = responder.window(type, region.slice(512, SLOT), "write,read,atomic");
            requester.post("read", local.slice(0, SLOT), window.remote());
            requester.post("write", local.slice(SLOT, 2000), window.slice(1, 0).remote() + " flags=fence");
            requester.post(
                    "add", local.slice(SLOT + 2048, 8), window.slice(2048, 0).remote() + " value=7");
            requester.completes(3);
        };
    }

    private static void sendWithInvalidate(ScenarioEnd requester, ScenarioEnd responder) {
        Memory source = requester.region(SLOT, "");
        Memory region = responder.region(2 * SLOT, ALL);
        for (int size : new int[] {8, 2 * MTU + 3}) {
            Memory window = responder.window(2, region, "write");
            responder.receive(region.slice(size, SLOT));
            requester.post("send", source.slice(0, size), "invalidate=" + window.key());
            requester.completes(1);
            responder.completes(1);
        }
    }

    private static void solicited(ScenarioEnd requester, ScenarioEnd responder) {
        responder.run("arm");
        sync(requester, responder);
        responder.run("event ms=0");
        responder.receive("");
        requester.post("send", "", "flags=solicited");
        requester.completes(1);
        responder.run("event ms=10000");
        responder.completes(1);
    }

    private static void lateReceive(ScenarioEnd requester, ScenarioEnd responder) {
        Memory target = responder.region(SLOT, ALL);
        requester.post("send", requester.region(SLOT, ""), "");
        requester.staysSilent();
        responder.receive(target);
        requester.completes(1);
        responder.completes(1);
    }

    /** At the smallest MTU, each is longer than the 129 packets that rxe leaves unacknowledged. */
    private static void longMessages(ScenarioEnd requester, ScenarioEnd responder) {
        int size = 100_000;
        Memory local = requester.region(2 * size, ALL);
        Memory remote = responder.region(3 * size, ALL);
        responder.receive(remote.slice(0, size));
        requester.post("send", local.slice(0, size), "");
        requester.post("write", local.slice(1, size - 1), remote.slice(size, 0).remote());
        requester.post(
                "read", local.slice(size, size), remote.slice(2 * size, 0).remote());
        requester.completes(3);
        responder.completes(1);
    }
}
