package io.jrxe.tools.differential;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.jrxe.verbs.Access;
import io.jrxe.verbs.AddressHandle;
import io.jrxe.verbs.Completion;
import io.jrxe.verbs.CompletionChannel;
import io.jrxe.verbs.CompletionQueue;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.MemoryRegion;
import io.jrxe.verbs.MemoryWindow;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.ProtectionDomain;
import io.jrxe.verbs.QpAttributes;
import io.jrxe.verbs.QpState;
import io.jrxe.verbs.QpType;
import io.jrxe.verbs.QueuePair;
import io.jrxe.verbs.ReceiveRequest;
import io.jrxe.verbs.RemoteRegion;
import io.jrxe.verbs.Rxe;
import io.jrxe.verbs.SendRequest;
import io.jrxe.verbs.SharedReceiveQueue;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** The twin of {@code verbs-agent.c}, on jrxe's public API. */
final class JrxeAgent implements Agent {
    private static final int DEPTH = 32;
    private static final int MAX_SGES = 4;
    private static final int Q_KEY = 0x11223344;
    private static final Map<String, Access> RIGHTS = Map.of(
            "local-write", Access.LOCAL_WRITE,
            "write", Access.REMOTE_WRITE,
            "read", Access.REMOTE_READ,
            "atomic", Access.REMOTE_ATOMIC,
            "bind", Access.WINDOW_BIND,
            "zero-based", Access.ZERO_BASED);

    private record Range(MemoryRegion region, int offset, int length) {
        ByteBuffer bytes() {
            return region.buffer().slice(offset, length).order(LITTLE_ENDIAN);
        }
    }

    private final Rxe rxe = Rxe.create();
    private final Device device;
    private final List<MemoryRegion> regions = new ArrayList<>();
    private final List<SendRequest> list = new ArrayList<>();
    private final Completion last = new Completion();
    private ProtectionDomain pd;
    private CompletionChannel channel;
    private CompletionQueue cq;
    private SharedReceiveQueue srq;
    private QueuePair qp;
    private AddressHandle peer;
    private int peerQp;

    JrxeAgent(InetAddress address) {
        device = rxe.openDevice(address);
    }

    Device device() {
        return device;
    }

    @Override
    public InetAddress address() {
        return device.address().getAddress();
    }

    @Override
    public String run(String line) {
        Command command = Command.parse(line);
        try {
            return switch (command.verb()) {
                case "begin" -> begin(command);
                case "region" -> region(command);
                case "window" -> window(command);
                case "poll" -> cq.await(last, Duration.ofMillis(command.number("ms"))) ? describeLast() : "none";
                case "event" -> channel.await(Duration.ofMillis(command.number("ms"))) == null ? "quiet" : "raised";
                case "state" -> qp.state().name();
                case "sum" -> sum(ranges(command).get(0).bytes().asLongBuffer());
                case "peek" -> peek(ranges(command).get(0).bytes());
                default -> {
                    runSilently(command);
                    yield "";
                }
            };
        } catch (IllegalArgumentException | IndexOutOfBoundsException refusal) {
            list.clear();
            return "refused";
        } catch (InterruptedException e) {
            throw new AssertionError(line, e);
        }
    }

    @Override
    public void close() {
        rxe.close();
    }

    private void runSilently(Command command) {
        switch (command.verb()) {
            case "connect" -> connect(command);
            case "receive" -> receive(command);
            case "post" -> post(command);
            case "join" -> qp.attach(command.address("group"));
            case "aim" -> aim(AddressHandle.of(command.address("group")), 0xffffff);
            case "answer" -> aim(last.replyAddress(), last.sourceQp());
            case "arm" -> cq.armSolicited();
            default -> throw new AssertionError(command);
        }
    }

    private String begin(Command command) {
        if (pd != null) {
            pd.close();
            cq.close();
            channel.close();
            regions.clear();
        }
        pd = device.createProtectionDomain();
        channel = device.createCompletionChannel();
        cq = device.createCompletionQueue(2 * DEPTH, channel);
        srq = command.has("srq") ? pd.createSharedReceiveQueue(DEPTH, MAX_SGES) : null;
        QueuePair.Builder builder = pd.queuePair(QpType.valueOf(command.text("type")))
                .completionQueue(cq)
                .sendDepth(DEPTH)
                .receiveDepth(DEPTH)
                .maxSendSges(MAX_SGES)
                .maxReceiveSges(MAX_SGES)
                .maxInline(256);
        qp = (srq == null ? builder : builder.sharedReceiveQueue(srq)).create();
        QpAttributes init = new QpAttributes();
        qp.modify(QpState.INIT, qp.type() == QpType.UD ? init.qKey(Q_KEY) : init.access(access(command)));
        return Integer.toString(qp.number());
    }

    private void connect(Command command) {
        aim(
                AddressHandle.of(command.address("peer"))
                        .withHopLimit(command.integer("hops"))
                        .withTrafficClass(command.integer("class")),
                command.integer("qpn"));
        QpAttributes toRtr = new QpAttributes();
        QpAttributes toRts = new QpAttributes().sendPsn(command.integer("psn"));
        if (qp.type() != QpType.UD) {
            toRtr.destination(peer)
                    .destinationQp(peerQp)
                    .pathMtu(Mtu.ofBytes(command.integer("mtu")))
                    .receivePsn(command.integer("psn"));
        }
        if (qp.type() == QpType.RC) {
            toRtr.maxResponderReads(command.integer("depth")).minRnrTimer(12);
            toRts.maxRequesterReads(command.integer("depth"))
                    .timeout(command.integer("timeout"))
                    .retryCount(command.integer("retry"))
                    .rnrRetryCount(command.integer("rnr"));
        }
        qp.modify(QpState.RTR, toRtr);
        qp.modify(QpState.RTS, toRts);
    }

    private void aim(AddressHandle address, int qpNumber) {
        peer = address;
        peerQp = qpNumber;
    }

    private String region(Command command) {
        MemoryRegion region = pd.allocate(command.number("size"), access(command));
        LongBuffer words = region.buffer().order(LITTLE_ENDIAN).asLongBuffer();
        long first = (command.number("seed") << 32) + 1;
        for (int i = 0; i < words.limit(); i++) {
            words.put(i, (first + i) * 0x9e3779b97f4a7c15L);
        }
        regions.add(region);
        return locate(region.remote());
    }

    private String window(Command command) {
        Range range = ranges(command).get(0);
        MemoryWindow window = pd.createWindow(MemoryWindow.Type.valueOf("TYPE_" + command.text("type")));
        qp.post(new SendRequest()
                .id(command.number("id"))
                .bind(window, range.region(), range.offset(), range.length(), access(command)));
        return locate(window.remote());
    }

    private void receive(Command command) {
        ReceiveRequest request = new ReceiveRequest().id(command.number("id"));
        ranges(command).forEach(range -> request.addLocal(range.region(), range.offset(), range.length()));
        if (srq == null) {
            qp.post(request);
        } else {
            srq.post(request);
        }
    }

    private void post(Command command) {
        list.add(request(command));
        if (!command.flag("more")) {
            qp.post(list.toArray(SendRequest[]::new), list.size());
            list.clear();
        }
    }

    private SendRequest request(Command command) {
        SendRequest request = new SendRequest()
                .id(command.number("id"))
                .signalled(!command.flag("unsignalled"))
                .inline(command.flag("inline"))
                .solicited(command.flag("solicited"))
                .fenced(command.flag("fence"));
        long address = command.number("address");
        int key = command.integer("key");
        String operation = command.text("op");
        switch (operation) {
            case "send" -> request.send();
            case "write" -> request.write(address, key);
            case "read" -> request.read(address, key);
            case "swap" -> request.compareAndSwap(address, key, command.number("compare"), command.number("value"));
            case "add" -> request.fetchAndAdd(address, key, command.number("value"));
            case "atomic-write" -> request.atomicWrite(address, key, command.number("value"));
            case "invalidate" -> request.invalidate(command.integer("invalidate"));
            default -> throw new AssertionError(command);
        }
        if (!operation.equals("atomic-write")) {
            ranges(command).forEach(range -> request.addLocal(range.region(), range.offset(), range.length()));
        }
        if (command.has("immediate")) {
            request.immediate(command.integer("immediate"));
        }
        if (command.has("invalidate") && operation.equals("send")) {
            request.invalidateRemote(command.integer("invalidate"));
        }
        if (qp.type() == QpType.UD) {
            request.to(peer, peerQp, command.flag("wrong-qkey") ? Q_KEY + 1 : Q_KEY);
        }
        return request;
    }

    private String describeLast() {
        String common = "id=" + last.id() + " status=" + last.status().code();
        if (!last.isSuccess()) {
            return common;
        }
        return common + " opcode="
                + switch (last.opcode()) {
                    case SEND -> "0";
                    case WRITE -> "1";
                    case READ -> "2 bytes=" + last.length();
                    case COMPARE_AND_SWAP -> "3";
                    case FETCH_AND_ADD -> "4";
                    case BIND_WINDOW -> "5";
                    case INVALIDATE -> "6";
                    case ATOMIC_WRITE -> "9";
                    case RECEIVE -> "128" + describeMessage();
                    case RECEIVE_WRITE_IMMEDIATE -> "129" + describeMessage();
                    case FLUSH, FAST_REGISTER -> throw new AssertionError(last);
                };
    }

    private String describeMessage() {
        return " bytes=" + last.length()
                + (last.hasImmediate() ? " immediate=" + Integer.toUnsignedString(last.immediate()) : "")
                + (last.hasInvalidatedKey() ? " invalidated=" + Integer.toUnsignedString(last.invalidatedKey()) : "")
                + (qp.type() == QpType.UD ? " from=" + last.sourceQp() : "");
    }

    private List<Range> ranges(Command command) {
        return command.list("sge").stream()
                .map(sge -> sge.split(":", 3))
                .map(fields -> new Range(
                        regions.get(Integer.parseInt(fields[0])),
                        Integer.parseInt(fields[1]),
                        Integer.parseInt(fields[2])))
                .toList();
    }

    private static Access[] access(Command command) {
        return command.list("access").stream().map(RIGHTS::get).toArray(Access[]::new);
    }

    private static String locate(RemoteRegion remote) {
        return remote.address() + " " + Integer.toUnsignedString(remote.key());
    }

    private static String sum(LongBuffer words) {
        long hash = 0;
        while (words.hasRemaining()) {
            hash = (Long.rotateLeft(hash, 23) ^ words.get()) * 0x100000001b3L;
        }
        return Long.toHexString(hash);
    }

    private static String peek(ByteBuffer range) {
        byte[] bytes = new byte[range.remaining()];
        range.get(bytes);
        return HexFormat.of().formatHex(bytes);
    }
}
