package io.jrxe.uverbs.abi;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a C structure. A test compiles each offset and size against the headers.
 *
 * <p>A field is {@code name:size}, or {@code name:structure} for one that came earlier. It lies where C would put it,
 * unless {@code @offset} follows. The name {@code _} skips bytes.
 */
public final class Layout {
    private static final Map<String, Layout> ALL = new LinkedHashMap<>();

    // Addresses, and what the structures below have in common.
    public static final Layout SOCKADDR_IN = of("sockaddr_in", "sin_family:2 sin_port:2 sin_addr:4 _:8");
    public static final Layout SOCKADDR_IN6 =
            of("sockaddr_in6", "sin6_family:2 sin6_port:2 sin6_flowinfo:4 sin6_addr:16 sin6_scope_id:4");
    static final Layout GLOBAL_ROUTE =
            of("ib_uverbs_global_route", "dgid:16 flow_label:4 sgid_index:1 hop_limit:1 traffic_class:1");
    static final Layout AH_ATTR =
            of("ib_uverbs_ah_attr", "grh:ib_uverbs_global_route dlid:2 sl:1 _:2 is_global:1 port_num:1");
    static final Layout QP_DEST = of(
            "ib_uverbs_qp_dest",
            "dgid:16 flow_label:4 _:4 sgid_index:1 hop_limit:1 traffic_class:1 sl:1 _:2 is_global:1 port_num:1");
    public static final Layout NOTHING = new Layout("", "");
    private static final String QP_CAPACITY =
            " max_send_wr:4 max_recv_wr:4 max_send_sge:4 max_recv_sge:4 max_inline_data:4";
    private static final String QP_NUMBERS = " qkey:4 rq_psn:4 sq_psn:4 dest_qp_num:4 qp_access_flags:4";
    private static final String QP_LIMITS =
            " max_rd_atomic:1 max_dest_rd_atomic:1 min_rnr_timer:1 port_num:1 timeout:1 retry_cnt:1 rnr_retry:1 _:2";
    private static final String QP_STATES = " pkey_index:2 _:2 qp_state:1 cur_qp_state:1 path_mtu:1 path_mig_state:1";
    private static final String QP_INIT = " user_handle:8 pd_handle:4 send_cq_handle:4 recv_cq_handle:4 srq_handle:4"
            + QP_CAPACITY + " sq_sig_all:1 qp_type:1 is_srq:1 _:1";

    // calls.h
    public static final Layout CALL =
            of("jrxe_call", "kind:4 length:4 other_token:8 other_errno:4 other_fd:4 registrations:8");
    public static final Layout REPLY = of("jrxe_reply", "error:4 length:4 address:8");
    public static final Layout RANGE = of("jrxe_range", "start:8 length:8");
    public static final Layout DOORBELLS = of("jrxe_doorbells", "signalled:4 rung:32768@64 states:1048576");

    // rdma/ib_user_verbs.h
    public static final Layout VERBS_HEADER = of("ib_uverbs_cmd_hdr", "command:4 in_words:2 out_words:2");
    public static final Layout EXTENDED_HEADER =
            of("ib_uverbs_ex_cmd_hdr", "response:8 provider_in_words:2 provider_out_words:2 cmd_hdr_reserved:4");
    public static final Layout ASYNC_EVENT = of("ib_uverbs_async_event_desc", "element:8 event_type:4");
    public static final Layout COMPLETION_EVENT = of("ib_uverbs_comp_event_desc", "cq_handle:8");
    public static final Layout COMPLETION = of(
            "ib_uverbs_wc",
            "wr_id:8 status:4 opcode:4 vendor_err:4 byte_len:4 ex:4 qp_num:4 src_qp:4 wc_flags:4 _:4 sl:1 _:1 port_num:1");
    static final Layout GET_CONTEXT = of("ib_uverbs_get_context", "response:8");
    static final Layout CONTEXT = of("ib_uverbs_get_context_resp", "async_fd:4 num_comp_vectors:4");
    static final Layout QUERY_DEVICE = of("ib_uverbs_query_device", "response:8");
    static final Layout EX_QUERY_DEVICE = of("ib_uverbs_ex_query_device", "comp_mask:4 reserved:4");
    static final Layout DEVICE = of(
            "ib_uverbs_query_device_resp",
            "fw_ver:8 node_guid:8 sys_image_guid:8 max_mr_size:8 page_size_cap:8 vendor_id:4 _:8 max_qp:4 max_qp_wr:4"
                    + " device_cap_flags:4 max_sge:4 max_sge_rd:4 max_cq:4 max_cqe:4 max_mr:4 max_pd:4 max_qp_rd_atom:4 _:4"
                    + " max_res_rd_atom:4 max_qp_init_rd_atom:4 _:4 atomic_cap:4 _:8 max_mw:4 _:8 max_mcast_grp:4"
                    + " max_mcast_qp_attach:4 max_total_mcast_qp_attach:4 max_ah:4 _:8 max_srq:4 max_srq_wr:4 max_srq_sge:4"
                    + " max_pkeys:2 local_ca_ack_delay:1 phys_port_cnt:1");
    static final Layout EX_DEVICE = of(
            "ib_uverbs_ex_query_device_resp",
            "base:ib_uverbs_query_device_resp comp_mask:4 response_length:4 device_cap_flags_ex:8@224 _:72");
    static final Layout QUERY_PORT = of("ib_uverbs_query_port", "response:8 port_num:1");
    static final Layout PORT = of(
            "ib_uverbs_query_port_resp",
            "port_cap_flags:4 max_msg_sz:4 bad_pkey_cntr:4 qkey_viol_cntr:4 gid_tbl_len:4 pkey_tbl_len:2 _:4 state:1"
                    + " max_mtu:1 active_mtu:1 _:1 max_vl_num:1 _:3 active_width:1 active_speed:1 phys_state:1 link_layer:1 flags:1");
    static final Layout ALLOC_PD = of("ib_uverbs_alloc_pd", "response:8");
    static final Layout PD = of("ib_uverbs_alloc_pd_resp", "pd_handle:4");
    static final Layout DEALLOC_PD = of("ib_uverbs_dealloc_pd", "pd_handle:4");
    static final Layout CREATE_AH =
            of("ib_uverbs_create_ah", "response:8 user_handle:8 pd_handle:4 _:4 attr:ib_uverbs_ah_attr");
    static final Layout AH = of("ib_uverbs_create_ah_resp", "ah_handle:4");
    static final Layout DESTROY_AH = of("ib_uverbs_destroy_ah", "ah_handle:4");
    static final Layout REG_MR =
            of("ib_uverbs_reg_mr", "response:8 start:8 length:8 hca_va:8 pd_handle:4 access_flags:4");
    static final Layout MR = of("ib_uverbs_reg_mr_resp", "mr_handle:4 lkey:4 rkey:4");
    static final Layout DEREG_MR = of("ib_uverbs_dereg_mr", "mr_handle:4");
    static final Layout ALLOC_MW = of("ib_uverbs_alloc_mw", "response:8 pd_handle:4 mw_type:1");
    static final Layout MW = of("ib_uverbs_alloc_mw_resp", "mw_handle:4 rkey:4");
    static final Layout DEALLOC_MW = of("ib_uverbs_dealloc_mw", "mw_handle:4");
    static final Layout CREATE_CHANNEL = of("ib_uverbs_create_comp_channel", "response:8");
    static final Layout CHANNEL = of("ib_uverbs_create_comp_channel_resp", "fd:4");
    static final Layout CREATE_CQ =
            of("ib_uverbs_create_cq", "response:8 user_handle:8 cqe:4 comp_vector:4 comp_channel:4");
    static final Layout EX_CREATE_CQ =
            of("ib_uverbs_ex_create_cq", "user_handle:8 cqe:4 comp_vector:4 comp_channel:4 comp_mask:4 flags:4");
    static final Layout CQ = of("ib_uverbs_create_cq_resp", "cq_handle:4 cqe:4");
    static final Layout EX_CQ =
            of("ib_uverbs_ex_create_cq_resp", "base:ib_uverbs_create_cq_resp comp_mask:4 response_length:4");
    static final Layout RESIZE_CQ = of("ib_uverbs_resize_cq", "response:8 cq_handle:4 cqe:4");
    static final Layout RESIZED_CQ = of("ib_uverbs_resize_cq_resp", "cqe:4 _:4");
    static final Layout NOTIFY_CQ = of("ib_uverbs_req_notify_cq", "cq_handle:4 solicited_only:4");
    static final Layout DESTROY_CQ = of("ib_uverbs_destroy_cq", "response:8 cq_handle:4");
    static final Layout DESTROYED_CQ =
            of("ib_uverbs_destroy_cq_resp", "comp_events_reported:4 async_events_reported:4");
    static final Layout CREATE_QP = of("ib_uverbs_create_qp", "response:8" + QP_INIT);
    static final Layout EX_CREATE_QP = of("ib_uverbs_ex_create_qp", QP_INIT + " comp_mask:4 create_flags:4 _:8");
    static final Layout QP = of("ib_uverbs_create_qp_resp", "qp_handle:4 qpn:4" + QP_CAPACITY + " _:4");
    static final Layout EX_QP =
            of("ib_uverbs_ex_create_qp_resp", "base:ib_uverbs_create_qp_resp comp_mask:4 response_length:4");
    static final Layout QUERY_QP = of("ib_uverbs_query_qp", "response:8 qp_handle:4");
    static final Layout QUERIED_QP = of(
            "ib_uverbs_query_qp_resp",
            "dest:ib_uverbs_qp_dest _:32" + QP_CAPACITY + QP_NUMBERS + QP_STATES + " sq_draining:1" + QP_LIMITS
                    + " sq_sig_all:1 _:5");
    static final Layout MODIFY_QP = of(
            "ib_uverbs_modify_qp",
            "dest:ib_uverbs_qp_dest _:32 qp_handle:4 attr_mask:4" + QP_NUMBERS + QP_STATES + " en_sqd_async_notify:1"
                    + QP_LIMITS);
    static final Layout DESTROY_QP = of("ib_uverbs_destroy_qp", "response:8 qp_handle:4");
    static final Layout DESTROYED_QP = of("ib_uverbs_destroy_qp_resp", "events_reported:4");
    static final Layout POST_SEND =
            of("ib_uverbs_post_send", "response:8 qp_handle:4 wr_count:4 sge_count:4 wqe_size:4");
    static final Layout POSTED = of("ib_uverbs_post_send_resp", "bad_wr:4");
    static final Layout ATTACH = of("ib_uverbs_attach_mcast", "gid:16 qp_handle:4 mlid:2");
    static final Layout DETACH = of("ib_uverbs_detach_mcast", "gid:16 qp_handle:4 mlid:2");
    static final Layout CREATE_SRQ =
            of("ib_uverbs_create_srq", "response:8 user_handle:8 pd_handle:4 max_wr:4 max_sge:4 srq_limit:4");
    static final Layout CREATE_XSRQ = of(
            "ib_uverbs_create_xsrq",
            "response:8 user_handle:8 srq_type:4 pd_handle:4 max_wr:4 max_sge:4 srq_limit:4 _:12");
    static final Layout SRQ = of("ib_uverbs_create_srq_resp", "srq_handle:4 max_wr:4 max_sge:4 srqn:4");
    static final Layout MODIFY_SRQ = of("ib_uverbs_modify_srq", "srq_handle:4 attr_mask:4 max_wr:4 srq_limit:4");
    static final Layout QUERY_SRQ = of("ib_uverbs_query_srq", "response:8 srq_handle:4");
    static final Layout QUERIED_SRQ = of("ib_uverbs_query_srq_resp", "max_wr:4 max_sge:4 srq_limit:4 _:4");
    static final Layout DESTROY_SRQ = of("ib_uverbs_destroy_srq", "response:8 srq_handle:4");
    static final Layout DESTROYED_SRQ = of("ib_uverbs_destroy_srq_resp", "events_reported:4");

    // rdma/rdma_user_rxe.h
    public static final Layout MAPPING = of("mminfo", "offset:8 size:4");
    static final Layout RXE_AH = of("rxe_create_ah_resp", "ah_num:4 _:4");
    static final Layout RXE_CQ = of("rxe_create_cq_resp", "mi:mminfo");
    static final Layout RXE_QP = of("rxe_create_qp_resp", "rq_mi:mminfo sq_mi:mminfo");
    static final Layout RXE_SRQ = of("rxe_create_srq_resp", "mi:mminfo srq_num:4");
    public static final Layout RXE_MODIFY_SRQ = of("rxe_modify_srq_cmd", "mmap_info_addr:8");
    public static final Layout RING =
            of("rxe_queue_buf", "log2_elem_size:4 index_mask:4 producer_index:4@128 consumer_index:4@256 _:124");
    public static final Layout SGE = of("rxe_sge", "addr:8 length:4 lkey:4");
    public static final Layout RECEIVE_WQE = of("rxe_recv_wqe", "wr_id:8 dma.num_sge:4@28 _:8");
    public static final Layout SEND_WQE = of(
            "rxe_send_wqe",
            "wr.wr_id:8 _:4 wr.opcode:4 wr.send_flags:4 wr.ex:4 wr.wr.rdma.remote_addr:8 wr.wr.rdma.rkey:4"
                    + " wr.wr.atomic.compare_add:8@32 wr.wr.atomic.swap:8 wr.wr.atomic.rkey:4"
                    + " wr.wr.ud.remote_qpn:4@24 wr.wr.ud.remote_qkey:4 _:4 wr.wr.ud.ah_num:4"
                    + " wr.wr.mw.addr:8@24 wr.wr.mw.length:8 wr.wr.mw.mr_lkey:4 wr.wr.mw.mw_rkey:4 wr.wr.mw.rkey:4 wr.wr.mw.access:4"
                    + " wr.wr.flush.rkey:4@36 wr.wr.flush.type:1 wr.wr.flush.level:1 dma.length:4@184 _:8 dma.num_sge:4 _:8");

    // rdma/rdma_user_cm.h
    public static final Layout CM_HEADER = of("rdma_ucm_cmd_hdr", "cmd:4 in:2 out:2");
    static final Layout CONN_PARAM = of(
            "rdma_ucm_conn_param",
            "qp_num:4 qkey:4 private_data:256 private_data_len:1 srq:1 responder_resources:1 initiator_depth:1"
                    + " flow_control:1 retry_count:1 rnr_retry_count:1 valid:1");
    static final Layout UD_PARAM = of(
            "rdma_ucm_ud_param", "qp_num:4 qkey:4 ah_attr:ib_uverbs_ah_attr private_data:256 private_data_len:1 _:7");
    static final Layout PATH = of(
            "ib_user_path_rec",
            "dgid:16 sgid:16 _:12 reversible:4 mtu:4 pkey:2 hop_limit:1 traffic_class:1 numb_path:1 sl:1 mtu_selector:1"
                    + " rate_selector:1 rate:1 packet_life_time_selector:1 packet_life_time:1");
    static final Layout CREATE_ID = of("rdma_ucm_create_id", "uid:8 response:8 ps:2 qp_type:1");
    static final Layout ID = of("rdma_ucm_create_id_resp", "id:4");
    static final Layout DESTROY_ID = of("rdma_ucm_destroy_id", "response:8 id:4");
    static final Layout EVENT_COUNT = of("rdma_ucm_destroy_id_resp", "events_reported:4");
    static final Layout BIND = of("rdma_ucm_bind_ip", "response:8 addr:sockaddr_in6 id:4");
    static final Layout RESOLVE_ADDRESS =
            of("rdma_ucm_resolve_ip", "src_addr:sockaddr_in6 dst_addr:sockaddr_in6 id:4 timeout_ms:4");
    static final Layout RESOLVE_ROUTE = of("rdma_ucm_resolve_route", "id:4 timeout_ms:4");
    static final Layout QUERY_ROUTE = of("rdma_ucm_query", "response:8 id:4");
    static final Layout ROUTE = of(
            "rdma_ucm_query_route_resp",
            "node_guid:8 ib_route[0]:ib_user_path_rec _:64 src_addr:sockaddr_in6 dst_addr:sockaddr_in6 num_paths:4 port_num:1 ibdev_index:4 _:4");
    static final Layout CONNECT = of("rdma_ucm_connect", "conn_param:rdma_ucm_conn_param id:4 _:12");
    static final Layout LISTEN = of("rdma_ucm_listen", "id:4 backlog:4");
    static final Layout ACCEPT = of("rdma_ucm_accept", "uid:8 conn_param:rdma_ucm_conn_param id:4 _:12");
    static final Layout REJECT = of("rdma_ucm_reject", "id:4 private_data_len:1 reason:1 private_data:256@8");
    static final Layout DISCONNECT = of("rdma_ucm_disconnect", "id:4");
    static final Layout INIT_QP_ATTR = of("rdma_ucm_init_qp_attr", "response:8 id:4 qp_state:4");
    static final Layout QP_ATTR = of(
            "ib_uverbs_qp_attr",
            "qp_attr_mask:4 qp_state:4 cur_qp_state:4 path_mtu:4 path_mig_state:4" + QP_NUMBERS
                    + " ah_attr:ib_uverbs_ah_attr _:58" + QP_LIMITS + " _:5");
    static final Layout GET_EVENT = of("rdma_ucm_get_event", "response:8");
    static final Layout EVENT = of(
            "rdma_ucm_event_resp",
            "uid:8 id:4 event:4 status:4 param.conn:rdma_ucm_conn_param param.ud:rdma_ucm_ud_param@20 _:12");
    static final Layout SET_OPTION = of("rdma_ucm_set_option", "optval:8 id:4 level:4 optname:4 optlen:4");
    static final Layout NOTIFY = of("rdma_ucm_notify", "id:4 event:4");
    static final Layout JOIN = of("rdma_ucm_join_ip_mcast", "response:8 uid:8 addr:sockaddr_in6 id:4");
    static final Layout MIGRATE = of("rdma_ucm_migrate_id", "response:8 id:4 fd:4");

    public final String name;
    public final int size;

    private final Map<String, Field> fields = new LinkedHashMap<>();
    private final int alignment;

    /** One of 1, 2, 4 or 8 bytes is a number. */
    public record Field(int offset, int size, @Nullable Layout nested) {}

    private Layout(String name, String declarations) {
        this.name = name;
        int next = 0;
        int end = 0;
        int widest = 1;
        for (StringTokenizer words = new StringTokenizer(declarations); words.hasMoreTokens(); ) {
            StringTokenizer parts = new StringTokenizer(words.nextToken(), ":@");
            String field = parts.nextToken();
            String type = parts.nextToken();
            Layout nested = ALL.get(type);
            int length = nested == null ? Integer.parseInt(type) : nested.size;
            int boundary = nested != null ? nested.alignment : field.equals("_") || length > Long.BYTES ? 1 : length;
            int offset = parts.hasMoreTokens() ? Integer.parseInt(parts.nextToken()) : align(next, boundary);
            if (!field.equals("_")) {
                fields.put(field, new Field(offset, length, nested));
            }
            next = offset + length;
            end = Math.max(end, next);
            widest = Math.max(widest, boundary);
        }
        alignment = widest;
        size = align(end, widest);
    }

    public static Collection<Layout> all() {
        return Collections.unmodifiableCollection(ALL.values());
    }

    public Map<String, Field> fields() {
        return Collections.unmodifiableMap(fields);
    }

    public boolean has(String field) {
        return fields.containsKey(field);
    }

    public Field field(String field) {
        return requireNonNull(fields.get(field), () -> name + " has no " + field);
    }

    public int offset(String field) {
        return field(field).offset();
    }

    private static Layout of(String name, String declarations) {
        Layout layout = new Layout(name, declarations);
        ALL.put(name, layout);
        return layout;
    }

    private static int align(int offset, int boundary) {
        return (offset + boundary - 1) & -boundary;
    }
}
