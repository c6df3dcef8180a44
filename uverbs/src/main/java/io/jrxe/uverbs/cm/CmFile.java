package io.jrxe.uverbs.cm;

import static java.util.Objects.requireNonNull;

import io.jrxe.cma.CmEvent;
import io.jrxe.cma.CmId;
import io.jrxe.cma.PortSpace;
import io.jrxe.internal.eventfile.EventReader;
import io.jrxe.internal.eventfile.UcmaInternals;
import io.jrxe.ucma.EventFile;
import io.jrxe.uverbs.abi.Answer;
import io.jrxe.uverbs.abi.CmCommand;
import io.jrxe.uverbs.abi.CmRequest;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.QpMask;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.CallKind;
import io.jrxe.uverbs.file.Descriptor;
import io.jrxe.uverbs.file.OpenFile;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;

/** An open {@code rdma_cm}: an event file, and the ids that are its own. */
final class CmFile implements OpenFile, EventReader {
    private static final int PS_TCP = 0x106, PS_UDP = 0x111, PS_IB = 0x13f;

    private final SharedManager shared;
    private final EventFile events;
    private final ReadablePipe readable;
    private final Set<UserId> owned = new HashSet<>();

    CmFile(SharedManager shared, Descriptor pipe) {
        this.shared = shared;
        readable = new ReadablePipe(pipe);
        events = EventFile.open(shared.manager);
        UcmaInternals.FILE.of(events).setReader(this);
    }

    @Override
    public Answer execute(Call call) {
        Errno.EINVAL.unless(call.kind == CallKind.WRITE, "the file is open already");
        boolean tookByte = new Struct(Layout.CM_HEADER, call.bytes, 0).get("cmd") == CmCommand.GET_EVENT.number;
        try {
            CmRequest request = new CmRequest(call.bytes);
            call.setCommand(request.command);
            dispatch(call, request, request.in, request.out);
            return request.answer();
        } finally {
            if (tookByte) {
                readable.replaceByte();
            }
        }
    }

    @Override
    public void onFailedCall() {
        readable.replaceByte();
    }

    /** The library has nothing to match the others with: a request that it has yet to accept, or a join that it has left. */
    @Override
    public boolean wants(CmEvent event) {
        if (event.type() == CmEvent.Type.CONNECT_REQUEST) {
            return true;
        }
        UserId user = UserId.of(event.id()); // at first, that of a request is its listener's
        return event.type() == CmEvent.Type.MULTICAST_JOIN
                ? user.joinOf(event) != null
                : user.id.equals(event.id()) && user.cookie != 0;
    }

    @Override
    public void setReadable(boolean value) {
        readable.set(value);
    }

    @Override
    public void release() {
        events.close();
        owned.forEach(UserId::forget);
        readable.close();
    }

    private void dispatch(Call call, CmRequest request, Struct in, Struct out) {
        switch (request.command) {
            case CREATE_ID -> {
                PortSpace space = spaceOf(in);
                out.set("id", adopt(() -> events.createId(space), in.get("uid")).handle);
            }
            case DESTROY_ID -> {
                UserId id = id(in);
                id.id.close();
                id.forget();
                owned.remove(id);
                out.set("events_reported", id.eventsRead);
            }
            case MIGRATE_ID -> {
                CmFile from = call.otherFile(CmFile.class);
                UserId id = from.id(in);
                events.migrate(id.id);
                from.owned.remove(id);
                owned.add(id);
                out.set("events_reported", id.eventsRead);
            }
            case GET_EVENT -> getEvent(out);
            case BIND_IP -> id(in).bind(in.nested("addr"));
            case RESOLVE_IP -> id(in).resolveAddress(in);
            case RESOLVE_ROUTE -> id(in).id.resolveRoute();
            case QUERY_ROUTE -> CmAnswers.describeRoute(id(in).id, shared.addressing, out);
            case INIT_QP_ATTR -> CmAnswers.describeAttributes(id(in).id, QpMask.state(in, "qp_state"), out);
            case LISTEN -> id(in).id.listen(Math.max(0, in.getInt("backlog")));
            case CONNECT -> id(in).connect(in.nested("conn_param"));
            case ACCEPT -> id(in).accept(in);
            case REJECT -> id(in).id.reject(in.getBytes("private_data", in.getInt("private_data_len")));
            case NOTIFY -> id(in).id.notifyEstablished();
            case DISCONNECT -> id(in).id.disconnect();
            case SET_OPTION -> id(in).setOption(in, request.attached);
            case JOIN_IP_MCAST -> out.set("id", id(in).join(in).handle);
            case LEAVE_MCAST -> {
                UserId.Join join = shared.joins.find(in.getInt("id"));
                if (join == null || !owned.contains(join.member)) {
                    throw Errno.ENOENT.because("no id of this event channel has that join");
                }
                join.member.leave(join);
                UcmaInternals.FILE.of(events).review(join.member.id);
                out.set("events_reported", join.eventsRead);
            }
        }
    }

    /** librdmacm tries the IB port space as it starts. Without that, it keeps to the commands that take IP addresses. */
    private static PortSpace spaceOf(Struct in) {
        return switch (in.getInt("ps")) {
            case PS_TCP -> PortSpace.TCP;
            case PS_UDP -> PortSpace.UDP;
            case PS_IB -> throw Errno.EINVAL.because(Errno.ROUTINE);
            default -> throw Errno.EINVAL.because("there are only RDMA_PS_TCP and RDMA_PS_UDP");
        };
    }

    private UserId adopt(Supplier<CmId> id, long cookie) {
        UserId adopted = shared.ids.add(handle -> new UserId(shared, id.get(), handle, cookie));
        owned.add(adopted);
        return adopted;
    }

    private UserId id(Struct in) {
        UserId found = shared.ids.find(in.getInt("id"));
        Errno.ENOENT.unless(found != null, "there is no such id");
        Errno.EINVAL.unless(owned.contains(found), "the id belongs to another event channel");
        return requireNonNull(found);
    }

    /** librdmacm counts acknowledgements itself, against the number that a destroy or a migration answers with. */
    private void getEvent(Struct out) {
        CmEvent event = events.poll();
        if (event == null) {
            throw Errno.EAGAIN.because(Errno.ROUTINE);
        }
        events.acknowledge(event);
        boolean isRequest = event.type() == CmEvent.Type.CONNECT_REQUEST;
        UserId id = UserId.of(isRequest ? event.listener() : event.id());
        out.set("uid", id.cookie)
                .set("id", isRequest ? adopt(event::id, 0).requestedBy(event.qpNumber()).handle : id.handle);
        id.eventsRead++;
        if (event.type() == CmEvent.Type.MULTICAST_JOIN) {
            UserId.Join join = requireNonNull(id.joinOf(event));
            out.set("uid", join.cookie).set("id", join.handle);
            join.eventsRead++;
        }
        CmAnswers.describeEvent(event, out);
    }
}
