package io.jrxe.internal.transport.io;

import io.jrxe.internal.spi.Datagram;
import io.jrxe.internal.wire.AddressVector;
import io.jrxe.internal.wire.FaultRule;
import io.jrxe.internal.wire.FaultRules;
import io.jrxe.internal.wire.Icrc;
import io.jrxe.internal.wire.Packet;
import io.jrxe.internal.wire.UdpAddress;
import io.jrxe.internal.wire.WirePacket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Drops, delays, duplicates or damages chosen packets, between a device and its socket. A capture is on the wire's side
 * of it for what is sent, and on the device's side for what is received, so it shows the fault as if the link had it.
 */
public final class FaultInjector {
    private final IoContext io;
    private final FaultRules outbound;
    private final FaultRules inbound;

    public FaultInjector(IoContext io, FaultRules outbound, FaultRules inbound) {
        this.io = io;
        this.outbound = outbound;
        this.inbound = inbound;
    }

    /**
     * Takes a sealed batch. Returns false if no rule chose any of it. Otherwise it has sent the packets singly,
     * since those behind a gap would get other IPv4 ids than they were sealed for.
     */
    boolean takesBatch(ByteBuffer staged, int from, int to, int size, AddressVector path) throws IOException {
        if (outbound.isEmpty()) {
            return false;
        }
        List<Verdict> verdicts = judge(outbound, staged, from, to, size, path.source(io.address), path);
        if (verdicts.stream().allMatch(verdict -> verdict.rule == null)) {
            return false;
        }
        for (Verdict verdict : verdicts) {
            if (verdict.isLate()) {
                later(verdict, this::sendLate);
            } else {
                send(verdict, from);
            }
        }
        return true;
    }

    /** Takes the datagram in the inbox. Returns false, having left it there, if there is no rule. */
    boolean takesDatagram() {
        if (inbound.isEmpty()) {
            return false;
        }
        Datagram inbox = io.rxDemux.inbox;
        for (Verdict verdict :
                judge(inbound, inbox.buffer, 0, inbox.length, inbox.segmentSize, inbox.source, inbox.arrival)) {
            if (verdict.isLate()) {
                later(verdict, this::receive);
            } else {
                receive(verdict);
            }
        }
        return true;
    }

    /** A predicate sees only packets that it can read. */
    private static List<Verdict> judge(
            FaultRules rules, ByteBuffer batch, int from, int to, int size, UdpAddress source, AddressVector path) {
        List<Verdict> verdicts = new ArrayList<>();
        Packet view = new Packet(batch);
        for (int at = from; at < to; at += size) {
            byte[] bytes = new byte[Math.min(size, to - at)];
            batch.get(at, bytes);
            WirePacket packet = new WirePacket(source, path, bytes);
            verdicts.add(new Verdict(packet, view.wrap(at, bytes.length) ? rules.ruleFor(packet) : null));
        }
        return verdicts;
    }

    private void send(Verdict verdict, int offset) throws IOException {
        WirePacket sealed = sealedAlone(verdict.packet);
        for (int i = 0; i < verdict.copies(); i++) {
            io.txBatch.sendAlone(verdict.alter(sealed), offset);
        }
    }

    /** A copy with the ICRC of a packet that leaves by itself. */
    private static WirePacket sealedAlone(WirePacket packet) {
        byte[] bytes = packet.bytes().clone();
        new Icrc(ByteBuffer.wrap(bytes))
                .seal(
                        0,
                        bytes.length,
                        packet.path().icrcSource(packet.source()),
                        packet.path().icrcDestination(),
                        0);
        return new WirePacket(packet.source(), packet.path(), bytes);
    }

    /** It needs the staging buffer, so what is there goes first. At a full socket it is lost. */
    private void sendLate(Verdict verdict) {
        try {
            if (io.txBatch.send()) {
                send(verdict, 0);
            }
        } catch (IOException e) {
            io.dropLog.refused(verdict.packet.path().destination(), 1, String.valueOf(e.getMessage()));
        }
    }

    private void receive(Verdict verdict) {
        WirePacket packet = verdict.alter(verdict.packet);
        for (int i = 0; i < verdict.copies(); i++) {
            io.rxDemux.inbox.set(packet);
            io.rxDemux.dispatchUnharmed();
        }
    }

    private void later(Verdict verdict, Consumer<Verdict> action) {
        io.after(Objects.requireNonNull(verdict.rule).latenessNs, () -> action.accept(verdict));
    }

    private record Verdict(WirePacket packet, @Nullable FaultRule rule) {
        boolean isLate() {
            return rule != null && rule.latenessNs > 0;
        }

        int copies() {
            return rule == null ? 1 : rule.copies;
        }

        WirePacket alter(WirePacket whole) {
            return rule == null ? whole : rule.alter(whole);
        }
    }
}
