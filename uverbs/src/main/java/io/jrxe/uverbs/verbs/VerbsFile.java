package io.jrxe.uverbs.verbs;

import io.jrxe.uverbs.abi.Answer;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Layout;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsCommand;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.uverbs.file.Call;
import io.jrxe.uverbs.file.CallKind;
import io.jrxe.uverbs.file.OpenFile;

/** An open {@code uverbs0}. It hands each command to the object that it is about. */
final class VerbsFile implements OpenFile {
    private final VerbsContext context;

    VerbsFile(VerbsContext context) {
        this.context = context;
    }

    @Override
    public Answer execute(Call call) {
        Errno.EINVAL.unless(call.kind == CallKind.WRITE, "the file is open already");
        VerbsRequest request = new VerbsRequest(call.bytes);
        call.setCommand(request.command);
        Errno.EINVAL.unless(
                context.isStarted() != (request.command == VerbsCommand.GET_CONTEXT),
                "GET_CONTEXT comes first, and once");
        context.takeSends();
        dispatch(call, request, request.in, request.out);
        return request.answer();
    }

    @Override
    public void release() {
        context.close();
    }

    private void dispatch(Call call, VerbsRequest request, Struct in, Struct out) {
        switch (request.command) {
            case GET_CONTEXT -> {
                context.start(call.otherFile(EventPipe.class).use(context, Layout.ASYNC_EVENT));
                out.set("async_fd", call.otherNumber()).set("num_comp_vectors", 1);
            }
            case CREATE_COMP_CHANNEL -> {
                call.otherFile(EventPipe.class).use(context, Layout.COMPLETION_EVENT);
                out.set("fd", call.otherNumber());
            }
            case QUERY_DEVICE, EX_QUERY_DEVICE -> DeviceAttributes.describeDevice(context.shared, request);
            case QUERY_PORT -> DeviceAttributes.describePort(context.shared, in, out);
            case ALLOC_PD -> out.set("pd_handle", context.add(handle -> new UserPd(context, handle)).handle);
            case DEALLOC_PD -> context.destroy(UserPd.class, in, "pd_handle");
            case CREATE_AH -> context.add(handle -> new UserAh(pd(in), handle, request));
            case DESTROY_AH -> context.destroy(UserAh.class, in, "ah_handle");
            case REG_MR -> context.add(handle -> new UserMr(pd(in), handle, call, request));
            case DEREG_MR -> context.destroy(UserMr.class, in, "mr_handle");
            case ALLOC_MW -> context.add(handle -> new UserMw(pd(in), handle, request));
            case DEALLOC_MW -> context.destroy(UserMw.class, in, "mw_handle");
            case CREATE_CQ, EX_CREATE_CQ -> context.add(handle -> new UserCq(context, handle, call, request));
            case RESIZE_CQ -> cq(in, "cq_handle").resize(request);
            case REQ_NOTIFY_CQ -> {
                cq(in, "cq_handle");
                throw Errno.EINVAL.because("the program has overwritten its doorbells, through which a CQ is armed");
            }
            case DESTROY_CQ -> context.destroy(UserCq.class, in, "cq_handle").countEvents(out);
            case CREATE_SRQ, CREATE_XSRQ -> context.add(handle -> new UserSrq(pd(in), handle, request));
            case MODIFY_SRQ -> srq(in).modify(request);
            case QUERY_SRQ -> srq(in).query(out);
            case DESTROY_SRQ ->
                out.set(
                        "events_reported",
                        context.destroy(UserSrq.class, in, "srq_handle").events.count());
            case CREATE_QP, EX_CREATE_QP -> createQp(request, in);
            case MODIFY_QP -> qp(in).modify(in);
            case QUERY_QP -> qp(in).query(out);
            case POST_SEND -> qp(in).postSend(in);
            case ATTACH_MCAST -> qp(in).attach(in);
            case DETACH_MCAST -> qp(in).detach(in);
            case DESTROY_QP ->
                out.set(
                        "events_reported",
                        context.destroy(UserQp.class, in, "qp_handle").events.count());
        }
    }

    private void createQp(VerbsRequest request, Struct in) {
        QpShape shape = QpShape.of(in);
        UserSrq srq = in.isSet("is_srq") ? srq(in) : null;
        context.add(handle -> new UserQp(
                        pd(in),
                        cq(in, "send_cq_handle"),
                        cq(in, "recv_cq_handle"),
                        srq,
                        handle,
                        shape,
                        in.get("user_handle")))
                .describe(request);
    }

    private UserPd pd(Struct in) {
        return context.get(UserPd.class, in, "pd_handle");
    }

    private UserCq cq(Struct in, String field) {
        return context.get(UserCq.class, in, field);
    }

    private UserSrq srq(Struct in) {
        return context.get(UserSrq.class, in, "srq_handle");
    }

    private UserQp qp(Struct in) {
        return context.get(UserQp.class, in, "qp_handle");
    }
}
