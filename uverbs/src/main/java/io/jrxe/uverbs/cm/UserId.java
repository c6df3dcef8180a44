package io.jrxe.uverbs.cm;

import static java.util.Objects.requireNonNull;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.ConnectParameters;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.cma.CmIdPrivate;
import io.jrxe.internal.cma.CmInternals;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Struct;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A program's {@code rdma_cm_id}. It has no queue pair: librdmacm moves the program's own. */
final class UserId {
    /** About as long as Linux retries a request. */
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(70);

    private static final int OPTION_ID = 0, TOS = 0, REUSEADDR = 1, AFONLY = 2, ACK_TIMEOUT = 3;

    final CmId id;
    final int handle;
    /** What the library knows it by. A request has none until it is accepted. */
    volatile long cookie;

    int eventsRead;

    private final SharedManager shared;
    private final Map<InetAddress, Join> joins = new ConcurrentHashMap<>();
    private Runnable onClosed = () -> {};

    /** Its membership of one group, which has events of its own. */
    static final class Join {
        final UserId member;
        final InetAddress group;
        final int handle;
        final long cookie;
        int eventsRead;

        Join(UserId member, InetAddress group, int handle, long cookie) {
            this.member = member;
            this.group = group;
            this.handle = handle;
            this.cookie = cookie;
        }
    }

    UserId(SharedManager shared, CmId id, int handle, long cookie) {
        this.shared = shared;
        this.id = id;
        this.handle = handle;
        this.cookie = cookie;
        id.setContext(this);
    }

    static UserId of(CmId id) {
        return (UserId) requireNonNull(id.context());
    }

    UserId requestedBy(int qpNumber) {
        if (id.portSpace() == PortSpace.TCP) {
            onClosed = shared.addressing.noteUdpPort(id.remoteAddress().getAddress(), qpNumber, id.peerUdpPort());
        }
        return this;
    }

    void bind(Struct address) {
        onClosed = shared.bind(id, shared.addressing.readSocketAddress(address));
    }

    void resolveAddress(Struct in) {
        InetSocketAddress destination =
                shared.toReach(id.portSpace(), shared.addressing.readSocketAddress(in.nested("dst_addr")));
        Struct source = in.nested("src_addr");
        if (source.isSet("sin6_family") && id.state() == CmId.State.IDLE) {
            bind(source);
        }
        id.setPeerUdpPort(shared.addressing.udpPortOf(destination.getAddress()));
        id.resolveAddress(destination, Duration.ofMillis(in.get("timeout_ms")));
    }

    void connect(Struct parameters) {
        Errno.EINVAL.unless(parameters.isSet("valid"), "conn_param is not valid");
        id.connect(offer(parameters), CONNECT_TIMEOUT);
    }

    /** Without parameters it is the client's confirmation. */
    void accept(Struct in) {
        Struct parameters = in.nested("conn_param");
        if (parameters.isSet("valid")) {
            cookie = cookie == 0 ? in.get("uid") : cookie; // before its first event can come
            id.accept(offer(parameters));
        } else {
            id.establish();
        }
    }

    void setOption(Struct in, ByteBuffer value) {
        int option = in.getInt("optname");
        Errno.ENOSYS.unless(
                in.get("level") == OPTION_ID && option >= TOS && option <= ACK_TIMEOUT, "there is no such option");
        boolean isByte = option == TOS || option == ACK_TIMEOUT;
        Errno.EINVAL.unless(value.limit() == (isByte ? Byte.BYTES : Integer.BYTES), "optlen is wrong");
        int number = isByte ? Byte.toUnsignedInt(value.get(0)) : value.getInt(0);
        switch (option) {
            case TOS -> id.setTypeOfService(number);
            case REUSEADDR -> id.setReuseAddress(number != 0);
            case AFONLY -> id.setAddressFamilyOnly(number != 0);
            default -> id.setAckTimeout(number);
        }
    }

    /** The library attaches its queue pair when the event comes. */
    Join join(Struct in) {
        InetAddress group =
                shared.addressing.readSocketAddress(in.nested("addr")).getAddress();
        Errno.EADDRINUSE.unless(!joins.containsKey(group), "the id has joined that group already");
        return shared.joins.add(number -> {
            Join join = new Join(this, group, number, in.get("uid"));
            joins.put(group, join); // before its event can come
            try {
                id.join(group);
            } catch (RuntimeException e) {
                joins.remove(group);
                throw e;
            }
            return join;
        });
    }

    @Nullable
    Join joinOf(CmEvent joined) {
        return joins.get(joined.addressHandle().address().getAddress());
    }

    void leave(Join join) {
        id.leave(join.group);
        joins.remove(join.group);
        shared.joins.remove(join.handle);
    }

    /** Follows the id's close. */
    void forget() {
        shared.ids.remove(handle);
        joins.values().forEach(join -> shared.joins.remove(join.handle));
        onClosed.run();
    }

    /** A connection needs a QP number, and the lookup of a datagram service tells of none. */
    private ConnectParameters offer(Struct parameters) {
        CmIdPrivate inner = CmInternals.ID.of(id);
        inner.cma.lock.run(() -> inner.options.sharesReceives = parameters.isSet("srq"));
        return ConnectParameters.defaults()
                .withQpNumber(parameters.getInt("qp_num") & 0xffffff)
                .withPrivateData(parameters.getBytes("private_data", parameters.getInt("private_data_len")))
                .withResponderResources(parameters.getInt("responder_resources"))
                .withInitiatorDepth(parameters.getInt("initiator_depth"))
                .withRetryCount(Math.min(7, parameters.getInt("retry_count")))
                .withRnrRetryCount(Math.min(7, parameters.getInt("rnr_retry_count")));
    }
}
