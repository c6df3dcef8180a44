package io.jrxe.uverbs.verbs;

import io.jrxe.uverbs.abi.Addressing;
import io.jrxe.uverbs.abi.Errno;
import io.jrxe.uverbs.abi.Struct;
import io.jrxe.uverbs.abi.VerbsCommand;
import io.jrxe.uverbs.abi.VerbsRequest;
import io.jrxe.uverbs.memory.ProgramMemory;
import io.jrxe.uverbs.ring.Doorbells;
import io.jrxe.verbs.Counter;
import io.jrxe.verbs.Device;
import io.jrxe.verbs.DeviceLimits;
import io.jrxe.verbs.Mtu;
import io.jrxe.verbs.PortInfo;
import java.util.List;

/** What {@code ibv_query_device} and {@code ibv_query_port} say, and the limits that are not the device's own. */
final class DeviceAttributes {
    static final int MAX_WORK_REQUESTS = (1 << 16) - 1;
    static final int MAX_COMPLETIONS = (1 << 22) - 1;
    /** For one context, so that no program takes all of the device's. */
    static final int MAX_QUEUE_PAIRS = 1 << 15;

    private static final int OPENIB_VENDOR = 0xffffff;
    private static final int BAD_PKEY_COUNTER = 1 << 1,
            BAD_QKEY_COUNTER = 1 << 2,
            PORT_ACTIVE_EVENT = 1 << 10,
            SYS_IMAGE_GUID = 1 << 11;
    private static final int RC_RNR_NAK_GEN = 1 << 12,
            SRQ_RESIZE = 1 << 13,
            MEM_WINDOW = 1 << 17,
            MEM_MGT_EXTENSIONS = 1 << 21,
            MEM_WINDOW_TYPE_2B = 1 << 24;
    private static final int CAPABILITIES = BAD_PKEY_COUNTER
            | BAD_QKEY_COUNTER
            | PORT_ACTIVE_EVENT
            | SYS_IMAGE_GUID
            | RC_RNR_NAK_GEN
            | SRQ_RESIZE
            | MEM_WINDOW
            | MEM_MGT_EXTENSIONS
            | MEM_WINDOW_TYPE_2B;
    /** rxe also claims FLUSH_PERSISTENT, and ATOMIC_WRITE, which here the program might see torn. */
    private static final long FLUSH_GLOBAL = 1L << 38;
    /** Atomics hold among the device's own, and not against the program's stores. */
    private static final int ATOMIC_HCA = 1;

    private static final int PORT_DOWN = 1, PORT_ACTIVE = 4, PHYSICAL_DISABLED = 3, PHYSICAL_LINK_UP = 5;
    private static final int CM_SUPPORTED = 1 << 16, IP_BASED_GIDS = 1 << 26, ETHERNET = 2, GRH_REQUIRED = 1;
    private static final int WIDTH_4X = 2, SPEED_SDR = 1;

    private DeviceAttributes() {}

    static void describeDevice(UverbsDevice shared, VerbsRequest request) {
        if (request.command == VerbsCommand.EX_QUERY_DEVICE) {
            Errno.EINVAL.unless(!request.in.isSet("comp_mask"), "comp_mask is not 0");
            request.extendedOut().set("device_cap_flags_ex", CAPABILITIES | FLUSH_GLOBAL);
        }
        DeviceLimits limits = shared.device.limits();
        Struct out = request.out;
        for (String kind : List.of("max_cq", "max_mr", "max_pd", "max_mw", "max_ah", "max_srq")) {
            out.set(kind, Doorbells.HANDLES - 1);
        }
        out.set("node_guid", shared.addressing.guid())
                .set("sys_image_guid", shared.addressing.guid())
                .set("vendor_id", OPENIB_VENDOR)
                .set("device_cap_flags", CAPABILITIES)
                .set("max_mr_size", ProgramMemory.MAX_REGION)
                .set("page_size_cap", 0xfffff000L)
                .set("max_qp", MAX_QUEUE_PAIRS)
                .set("max_qp_wr", MAX_WORK_REQUESTS)
                .set("max_srq_wr", MAX_WORK_REQUESTS)
                .set("max_cqe", MAX_COMPLETIONS)
                .set("max_sge", limits.maxSges())
                .set("max_sge_rd", limits.maxSges())
                .set("max_srq_sge", limits.maxSges())
                .set("max_qp_rd_atom", limits.maxReads())
                .set("max_qp_init_rd_atom", limits.maxReads())
                .set("max_res_rd_atom", (long) limits.maxReads() * MAX_QUEUE_PAIRS)
                .set("atomic_cap", ATOMIC_HCA)
                .set("max_mcast_grp", limits.maxMulticastGroups())
                .set("max_mcast_qp_attach", MAX_QUEUE_PAIRS)
                .set("max_total_mcast_qp_attach", (long) limits.maxMulticastGroups() * MAX_QUEUE_PAIRS)
                .set("max_pkeys", 1)
                .set("local_ca_ack_delay", 15)
                .set("phys_port_cnt", 1);
    }

    static void describePort(UverbsDevice shared, Struct in, Struct out) {
        in.getInt("port_num", 1, 1);
        Device device = shared.device;
        PortInfo port = device.queryPort();
        out.set("port_cap_flags", CM_SUPPORTED | IP_BASED_GIDS)
                .set("max_msg_sz", device.limits().maxMessageSize())
                .set("bad_pkey_cntr", device.counter(Counter.DROP_BAD_PKEY))
                .set("qkey_viol_cntr", device.counter(Counter.DROP_BAD_QKEY))
                .set("gid_tbl_len", Addressing.GID_TABLE)
                .set("pkey_tbl_len", 1)
                .set("state", port.isActive() ? PORT_ACTIVE : PORT_DOWN)
                .set("phys_state", port.isActive() ? PHYSICAL_LINK_UP : PHYSICAL_DISABLED)
                .set("max_mtu", Mtu.MTU_4096.code())
                .set("active_mtu", port.activeMtu().code())
                .set("max_vl_num", 1)
                .set("active_width", WIDTH_4X)
                .set("active_speed", SPEED_SDR)
                .set("link_layer", ETHERNET)
                .set("flags", GRH_REQUIRED);
    }
}
