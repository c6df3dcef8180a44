package io.jrxe.tools.differential;

import static io.jrxe.tools.differential.Operations.ALL;
import static io.jrxe.tools.differential.Scenario.MTU;

import io.jrxe.tools.differential.Scenario.Script;
import io.jrxe.tools.differential.ScenarioEnd.Memory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The scenarios in which the responder refuses or drops a request. */
final class Faults {
    private static final int SIZE = 3 * MTU;
    private static final String ACCESS = "REM_ACCESS_ERR";
    private static final String INVALID = "REM_INV_REQ_ERR";
    private static final String EVERYTHING = "(?s).+";
    private static final String NOT_POSTED = "requester refused to post";

    private Faults() {}

    static List<Scenario> all() {
        List<Scenario> all = new ArrayList<>();
        for (String operation : List.of("write", "read", "add", "swap", "atomic-write")) {
            all.addAll(refusalsOf(operation));
        }
        all.addAll(ofKeys());
        all.addAll(ofReceives());
        all.addAll(ofTheRequester());
        return all;
    }

    private static List<Scenario> ofKeys() {
        return List.of(
                misaligned("atomic-write"),
                misaligned("add"),
                refused("add on misaligned memory", "", INVALID, "add", Faults::misalignedWindow)
                        .responderQuirk("Misaligned atomic", EVERYTHING, "responder refused to bind"),
                refused("write through a window without the right", "", ACCESS, "write", b -> window(b, 1, "read")),
                refused("write past the end of a window", "", "SUCCESS", "write", Faults::smallWindow)
                        .responderQuirk("Window bounds", "id=1 SUCCESS opcode=1", "id=1 " + ACCESS)
                        .responderQuirk("Window bounds", "id=2 SUCCESS.*", "id=2 WR_FLUSH_ERR")
                        .responderQuirk("Window bounds", "state RTS", "state ERR")
                        .responderQuirk("Window bounds", "region 0 \\p{XDigit}+", "region 0 unchanged"),
                refused("read through a window invalidated locally", "", ACCESS, "read", Faults::invalidatedWindow),
                Scenario.of("write through a window invalidated remotely", "", ACCESS, Faults::remotelyInvalidated),
                Scenario.of("SEND that invalidates an unknown key", "", INVALID, Faults::invalidateUnknownKey)
                        .responderQuirk("Failed invalidation", "SUCCESS opcode=0", INVALID)
                        .responderQuirk("Failed invalidation", "state RTS", "state ERR"),
                Scenario.of("WRITE with immediate and a wrong key", "", ACCESS, Faults::immediateWithWrongKey)
                        .responderQuirk(
                                "Refused WRITE with immediate",
                                "responder: id=1 " + ACCESS,
                                "responder: id=1 LOC_ACCESS_ERR"),
                Scenario.of("UC WRITE with a wrong key", "type=UC", "region 0 unchanged", Faults::unreliableWrongKey));
    }

    private static List<Scenario> ofReceives() {
        return List.of(
                oversize("oversize SEND", 100, 99),
                oversize("oversize SEND of several packets", SIZE, MTU),
                Scenario.of("oversize UC SEND", "type=UC", "LOC_QP_OP_ERR", badReceive(100, 99, ALL))
                        .responderQuirk("Oversize SEND", "LOC_QP_OP_ERR", "LOC_LEN_ERR"),
                Scenario.of("oversize UD SEND", "type=UD", "bytes=48", dropped(64, ""))
                        .responderQuirk(
                                "Oversize datagram",
                                "SUCCESS opcode=128.*\n.*\n.*",
                                "LOC_LEN_ERR\nresponder: no header"),
                Scenario.of("SEND into a read-only region", "", "REM_OP_ERR", badReceive(100, 100, ""))
                        .responderQuirk("Bad local range", EVERYTHING, "responder refused to receive"),
                Scenario.of("SEND with no receive", "rnr=2", "RNR_RETRY_EXC_ERR", noReceive("send")),
                Scenario.of("SEND with an empty SRQ", "rnr=0 srq=1", "RNR_RETRY_EXC_ERR", noReceive("send")),
                Scenario.of("WRITE with immediate and no receive", "rnr=1", "RNR_RETRY_EXC_ERR", noReceive("write")),
                Scenario.of("UD SEND with a wrong Q_Key", "type=UD", "bytes=48", dropped(16, "flags=wrong-qkey")));
    }

    private static List<Scenario> ofTheRequester() {
        return List.of(
                Scenario.of("SEND to no QP", "qpn=0xabcde timeout=10 retry=2", " RETRY_EXC_ERR", noReceive("send")),
                Scenario.of("seven retries", "qpn=0xabcde timeout=8", "requester: state RTS", Faults::sevenRetries)
                        .requesterQuirk("Retry count 7", "^requester: none", "requester: id=1 RETRY_EXC_ERR")
                        .requesterQuirk("Retry count 7", "requester: state RTS", "requester: state ERR"),
                Scenario.of(
                                "resending a fenced WRITE",
                                "qpn=0xabcde timeout=8 retry=2",
                                "requester: state RTS",
                                Faults::fenced)
                        .requesterQuirk(
                                "Fence and resend",
                                "^requester: none\nrequester: none",
                                "requester: id=1 RETRY_EXC_ERR\nrequester: id=2 WR_FLUSH_ERR")
                        .requesterQuirk("Fence and resend", "requester: state RTS", "requester: state ERR"),
                Scenario.of("SEND from beyond its region", "", "WR_FLUSH_ERR", badSource(8, 16))
                        .requesterQuirk("Bad local range", EVERYTHING, NOT_POSTED),
                Scenario.of("UD SEND above the MTU", "type=UD", "SUCCESS", badSource(8192, 8192))
                        .requesterQuirk("Datagram above the MTU", EVERYTHING, NOT_POSTED));
    }

    private static Scenario misaligned(String operation) {
        return refused(
                        "misaligned " + operation,
                        "",
                        INVALID,
                        operation,
                        b -> b.region(SIZE, ALL).slice(4, 8))
                .requesterQuirk("Misaligned atomic", EVERYTHING, NOT_POSTED);
    }

    private static Scenario oversize(String name, int messageSize, int bufferSize) {
        return Scenario.of(name, "", "REM_OP_ERR", badReceive(messageSize, bufferSize, ALL))
                .responderQuirk("Oversize SEND", "REM_OP_ERR", INVALID)
                .responderQuirk("Oversize SEND", "LOC_QP_OP_ERR", "LOC_LEN_ERR");
    }

    private static List<Scenario> refusalsOf(String operation) {
        String others = "local-write,write,read,atomic".replace("," + rightFor(operation), "");
        int size = sizeFor(operation);
        return List.of(
                refused(operation + " with a wrong key", "", ACCESS, operation, b -> wrongKey(b.region(SIZE, ALL))),
                refused(
                        operation + " before the region",
                        "",
                        ACCESS,
                        operation,
                        b -> b.region(SIZE, ALL).slice(-8, size)),
                refused(
                        operation + " past the region",
                        "",
                        ACCESS,
                        operation,
                        b -> b.region(SIZE, ALL).slice(SIZE - size + 8, size)),
                refused(operation + " without the region's right", "", ACCESS, operation, b -> b.region(SIZE, others)),
                refused(
                        operation + " without the QP's right",
                        "access=" + others,
                        INVALID,
                        operation,
                        b -> b.region(SIZE, ALL)));
    }

    private static String rightFor(String operation) {
        return operation.equals("add") || operation.equals("swap") ? "atomic" : operation.replace("atomic-", "");
    }

    private static int sizeFor(String operation) {
        return operation.equals("write") || operation.equals("read") ? 2 * MTU : 8;
    }

    private static Memory wrongKey(Memory memory) {
        return memory.withKey(memory.key() ^ 1);
    }

    private static Scenario refused(
            String name, String settings, String outcome, String operation, Function<ScenarioEnd, Memory> target) {
        return Scenario.of(name, settings, outcome, (requester, responder) -> {
            Memory remote = target.apply(responder);
            attempt(requester, responder, operation, requester.region(sizeFor(operation), ALL), remote.remote());
        });
    }

    /** Follows the request with a SEND, so that both sides complete something whether their QPs fail or not. */
    private static void attempt(
            ScenarioEnd requester, ScenarioEnd responder, String operation, Object sge, String words) {
        responder.receive("");
        requester.post(operation, sge, words + " value=1");
        requester.completes(1);
        requester.post("send", "", "");
        requester.completes(1);
        responder.completes(1);
    }

    private static Memory window(ScenarioEnd owner, int type, String access) {
        return owner.window(type, owner.region(SIZE, ALL), access);
    }

    private static Memory smallWindow(ScenarioEnd owner) {
        return owner.window(2, owner.region(SIZE, ALL).slice(0, MTU), "write");
    }

    private static Memory invalidatedWindow(ScenarioEnd owner) {
        Memory window = window(owner, 2, "read");
        owner.post("invalidate", "", "invalidate=" + window.key());
        owner.completes(1);
        return window;
    }

    private static void remotelyInvalidated(ScenarioEnd requester, ScenarioEnd responder) {
        Memory window = window(responder, 2, "write");
        responder.receive("");
        requester.post("send", "", "invalidate=" + window.key());
        requester.completes(1);
        responder.completes(1);
        attempt(requester, responder, "write", requester.region(8, ""), window.remote());
    }

    private static void invalidateUnknownKey(ScenarioEnd requester, ScenarioEnd responder) {
        responder.receive("");
        requester.post(
                "send", "", "invalidate=" + wrongKey(responder.region(8, ALL)).key());
        requester.completes(1);
        responder.completes(1);
    }

    /** Its address 0 looks aligned to the requester. */
    private static Memory misalignedWindow(ScenarioEnd owner) {
        return owner.window(2, owner.region(SIZE, ALL).slice(4, 8), "atomic,zero-based");
    }

    private static void immediateWithWrongKey(ScenarioEnd requester, ScenarioEnd responder) {
        String words = wrongKey(responder.region(8, ALL)).remote() + " immediate=1";
        attempt(requester, responder, "write", requester.region(8, ""), words);
    }

    private static Script badReceive(int messageSize, int bufferSize, String access) {
        return (requester, responder) -> {
            responder.receive(responder.region(SIZE, access).slice(0, bufferSize));
            responder.receive("");
            requester.post("send", requester.region(SIZE, "").slice(0, messageSize), "");
            requester.completes(1);
            responder.completes(2);
        };
    }

    private static Script noReceive(String operation) {
        return (requester, responder) -> {
            Memory source = requester.region(8, "");
            requester.post(operation, source, responder.region(8, ALL).remote() + " immediate=1");
            requester.completes(1);
            requester.post("send", source, "flags=unsignalled");
            requester.completes(1);
        };
    }

    /** Half a second is a hundred ACK timeouts, even in the guest's coarse ticks. */
    private static void sevenRetries(ScenarioEnd requester, ScenarioEnd responder) {
        requester.post("send", "", "");
        requester.run("poll ms=500");
    }

    private static void fenced(ScenarioEnd requester, ScenarioEnd responder) {
        requester.post("write", "", "flags=fence,more");
        requester.post("read", "", "");
        requester.run("poll ms=500");
    }

    private static Script badSource(int regionSize, int length) {
        return (requester, responder) -> {
            responder.receive(responder.region(4 * SIZE, ALL));
            requester.post("send", requester.region(regionSize, "").slice(0, length), "");
            requester.completes(1);
        };
    }

    private static void unreliableWrongKey(ScenarioEnd requester, ScenarioEnd responder) {
        attempt(
                requester,
                responder,
                "write",
                requester.region(8, ""),
                wrongKey(responder.region(8, ALL)).remote());
    }

    /** A datagram that is to be dropped, then one of 8 bytes. */
    private static Script dropped(int size, String words) {
        return (requester, responder) -> {
            Memory source = requester.region(64, "");
            Memory target = responder.region(64, ALL);
            responder.receive(target);
            requester.post("send", source.slice(0, size), words);
            requester.post("send", source.slice(0, 8), "");
            requester.completes(2);
            responder.completes(1);
            responder.noteDatagram(target);
        };
    }
}
