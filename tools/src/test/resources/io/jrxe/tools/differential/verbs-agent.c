/*
 * Does what a test tells it, on the first RDMA device. Agent.java describes the commands; JrxeAgent.java is the twin.
 * Usage: verbs-agent GID_INDEX TEST_ADDRESS TEST_PORT
 */
#include <arpa/inet.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_OBJECTS = 16, MAX_SGES = 4, DEPTH = 32, MAX_INLINE = 256, PORT = 1, Q_KEY = 0x11223344 };

#define ATOMICS (IBV_QP_EX_WITH_ATOMIC_WRITE | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP)
#define LENGTH(array) (sizeof(array) / sizeof *(array))
/* Anything that the script does not mean to fail ends the program, with the call and its errno. */
#define MUST(condition) ((condition) ? (void)0 : die(#condition))

static struct ibv_context *device;
static int gid_index;
static char line[1024];

/* What "begin" makes, and the next "begin" frees. */
static struct {
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *cq;
    struct ibv_srq *srq;
    struct ibv_qp *qp;
    struct ibv_ah *ah;
    uint32_t remote_qpn;
    struct ibv_mr *regions[MAX_OBJECTS];
    struct ibv_mw *windows[MAX_OBJECTS];
    int region_count, window_count;
    struct ibv_send_wr list[DEPTH];
    struct ibv_sge list_sges[DEPTH][MAX_SGES];
    int list_length;
    struct ibv_wc last;
    union ibv_gid group;
    int group_socket;
} now;

static void die(const char *what) {
    fprintf(stderr, "verbs-agent: %s: %s, in: %s\n", what, strerror(errno), line);
    exit(1);
}

/* The text after " name=", which runs on to the end of the line; empty if there is none. */
static const char *text(const char *name) {
    char key[32];
    int length = snprintf(key, sizeof key, " %s=", name);
    const char *found = strstr(line, key);
    return found ? found + length : "";
}

static uint64_t number(const char *name) {
    return strtoull(text(name), NULL, 0);
}

/* Tells whether the value, a list with commas, holds the word. */
static int has(const char *name, const char *word) {
    for (const char *at = text(name);; at++) {
        size_t length = strcspn(at, ", \n");
        if (length == strlen(word) && !strncmp(at, word, length)) return 1;
        at += length;
        if (*at != ',') return 0;
    }
}

static int access_flags(void) {
    return has("access", "local-write") * IBV_ACCESS_LOCAL_WRITE | has("access", "write") * IBV_ACCESS_REMOTE_WRITE |
           has("access", "read") * IBV_ACCESS_REMOTE_READ | has("access", "atomic") * IBV_ACCESS_REMOTE_ATOMIC |
           has("access", "bind") * IBV_ACCESS_MW_BIND | has("access", "zero-based") * IBV_ACCESS_ZERO_BASED;
}

static union ibv_gid gid(const char *name) {
    char address[64] = "::ffff:";
    char *given = address + strlen(address);
    union ibv_gid result;
    MUST(sscanf(text(name), "%50s", given) == 1);
    MUST(inet_pton(AF_INET6, strchr(given, ':') ? given : address, &result) == 1);
    return result;
}

static struct ibv_mr *region_at(const char *index) {
    MUST(atoi(index) < now.region_count);
    return now.regions[atoi(index)];
}

static int parse_sges(struct ibv_sge *sges) {
    int count = 0, used;
    uint32_t offset, length;
    for (const char *at = text("sge"); sscanf(at, "%*d:%u:%u%n", &offset, &length, &used) == 2; at += used + 1) {
        MUST(count < MAX_SGES);
        sges[count++] = (struct ibv_sge){(uintptr_t)region_at(at)->addr + offset, length, region_at(at)->lkey};
        if (at[used] != ',') break;
    }
    return count;
}

static void end(void) {
    if (!now.pd) return;
    if (now.group_socket) MUST(!ibv_detach_mcast(now.qp, &now.group, 0) && !close(now.group_socket));
    while (now.window_count) MUST(!ibv_dealloc_mw(now.windows[--now.window_count]));
    MUST(!ibv_destroy_qp(now.qp));
    while (now.region_count) {
        struct ibv_mr *region = now.regions[--now.region_count];
        void *memory = region->addr;
        MUST(!ibv_dereg_mr(region));
        free(memory);
    }
    MUST(!now.ah || !ibv_destroy_ah(now.ah));
    MUST(!now.srq || !ibv_destroy_srq(now.srq));
    MUST(!ibv_destroy_cq(now.cq) && !ibv_destroy_comp_channel(now.channel) && !ibv_dealloc_pd(now.pd));
    memset(&now, 0, sizeof now);
}

static void begin(void) {
    end();
    MUST(now.pd = ibv_alloc_pd(device));
    MUST(now.channel = ibv_create_comp_channel(device));
    MUST(now.cq = ibv_create_cq(device, 2 * DEPTH, NULL, now.channel, 0));
    if (number("srq")) MUST(now.srq = ibv_create_srq(now.pd, &(struct ibv_srq_init_attr){.attr = {DEPTH, MAX_SGES}}));
    struct ibv_qp_init_attr_ex init = {
        .send_cq = now.cq,
        .recv_cq = now.cq,
        .srq = now.srq,
        .cap = {DEPTH, DEPTH, MAX_SGES, MAX_SGES, MAX_INLINE},
        .qp_type = has("type", "RC") ? IBV_QPT_RC : has("type", "UC") ? IBV_QPT_UC : IBV_QPT_UD,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .pd = now.pd,
        .send_ops_flags = has("type", "RC") ? ATOMICS : IBV_QP_EX_WITH_SEND,
    };
    MUST(now.qp = ibv_create_qp_ex(device, &init));
    struct ibv_qp_attr attr = {.qp_state = IBV_QPS_INIT, .port_num = PORT, .qkey = Q_KEY, .qp_access_flags = access_flags()};
    int by_type = has("type", "UD") ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
    MUST(!ibv_modify_qp(now.qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | by_type));
    printf("%u", now.qp->qp_num);
}

static void connect_qp(void) {
    struct ibv_qp_attr attr = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = __builtin_ctz(number("mtu")) - 7,
        .dest_qp_num = number("qpn"),
        .rq_psn = number("psn"),
        .sq_psn = number("psn"),
        .max_rd_atomic = number("depth"),
        .max_dest_rd_atomic = number("depth"),
        .min_rnr_timer = 12,
        .timeout = number("timeout"),
        .retry_cnt = number("retry"),
        .rnr_retry = number("rnr"),
        .ah_attr = {.is_global = 1, .port_num = PORT},
    };
    attr.ah_attr.grh = (struct ibv_global_route){
        .dgid = gid("peer"), .sgid_index = gid_index, .hop_limit = number("hops"), .traffic_class = number("class")};
    int to_rtr = IBV_QP_STATE, to_rts = IBV_QP_STATE | IBV_QP_SQ_PSN;
    if (now.qp->qp_type == IBV_QPT_UD) {
        MUST(now.ah = ibv_create_ah(now.pd, &attr.ah_attr));
        now.remote_qpn = attr.dest_qp_num;
    } else {
        to_rtr |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    }
    if (now.qp->qp_type == IBV_QPT_RC) {
        to_rtr |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
        to_rts |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
    }
    MUST(!ibv_modify_qp(now.qp, &attr, to_rtr));
    attr.qp_state = IBV_QPS_RTS;
    MUST(!ibv_modify_qp(now.qp, &attr, to_rts));
}

static void answer(void) {
    MUST(!ibv_destroy_ah(now.ah));
    MUST(now.ah = ibv_create_ah_from_wc(now.pd, &now.last, region_at(text("region"))->addr, PORT));
    now.remote_qpn = now.last.src_qp;
}

static void aim(void) {
    struct ibv_ah_attr attr = {.grh = {.dgid = gid("group"), .sgid_index = gid_index, .hop_limit = 64}, .is_global = 1, .port_num = PORT};
    MUST(!ibv_destroy_ah(now.ah));
    MUST(now.ah = ibv_create_ah(now.pd, &attr));
    now.remote_qpn = 0xffffff;
}

/* rxe only filters by MAC address, so the IP group is joined through a socket. */
static void join(void) {
    now.group = gid("group");
    int interface = if_nametoindex("eth0");
    MUST((now.group_socket = socket(AF_INET6, SOCK_DGRAM, 0)) > 0);
    if (now.group.raw[0] == 0xff) {
        struct ipv6_mreq request = {.ipv6mr_interface = interface};
        memcpy(&request.ipv6mr_multiaddr, now.group.raw, 16);
        MUST(!setsockopt(now.group_socket, IPPROTO_IPV6, IPV6_JOIN_GROUP, &request, sizeof request));
    } else {
        struct ip_mreqn request = {.imr_ifindex = interface};
        memcpy(&request.imr_multiaddr, now.group.raw + 12, 4);
        MUST(!setsockopt(now.group_socket, IPPROTO_IP, IP_ADD_MEMBERSHIP, &request, sizeof request));
    }
    MUST(!ibv_attach_mcast(now.qp, &now.group, 0));
}

static void region(void) {
    size_t size = number("size");
    uint64_t *words, seed = number("seed");
    MUST(now.region_count < MAX_OBJECTS && size % 8 == 0 && !posix_memalign((void **)&words, 4096, size));
    for (size_t i = 0; i < size / 8; i++) words[i] = ((seed << 32) + i + 1) * 0x9e3779b97f4a7c15;
    struct ibv_mr *made = ibv_reg_mr(now.pd, words, size, access_flags());
    MUST(now.regions[now.region_count++] = made);
    printf("%" PRIuPTR " %u", (uintptr_t)words, made->rkey);
}

static void window(void) {
    struct ibv_sge range[MAX_SGES];
    MUST(now.window_count < MAX_OBJECTS && parse_sges(range) == 1);
    struct ibv_mw *made = ibv_alloc_mw(now.pd, number("type"));
    MUST(now.windows[now.window_count++] = made);
    struct ibv_mw_bind_info info = {region_at(text("sge")), range->addr, range->length, access_flags()};
    uint32_t key = ibv_inc_rkey(made->rkey);
    if (made->type == IBV_MW_TYPE_1) {
        MUST(!ibv_bind_mw(now.qp, made, &(struct ibv_mw_bind){number("id"), IBV_SEND_SIGNALED, info}));
    } else {
        struct ibv_send_wr *refused, request = {.wr_id = number("id"), .opcode = IBV_WR_BIND_MW,
                                                .send_flags = IBV_SEND_SIGNALED, .bind_mw = {made, key, info}};
        MUST(!ibv_post_send(now.qp, &request, &refused));
    }
    printf("%" PRIu64 " %u", has("access", "zero-based") ? 0 : range->addr, key);
}

static void receive(void) {
    struct ibv_sge sges[MAX_SGES];
    struct ibv_recv_wr *refused, request = {.wr_id = number("id"), .sg_list = sges, .num_sge = parse_sges(sges)};
    MUST(!(now.srq ? ibv_post_srq_recv(now.srq, &request, &refused) : ibv_post_recv(now.qp, &request, &refused)));
}

/* Only libibverbs' newer posting calls offer ATOMIC WRITE, and only they let a misaligned address reach the wire. */
static void post_atomic(void) {
    struct ibv_sge result[MAX_SGES];
    struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(now.qp);
    uint64_t value = number("value");
    ibv_wr_start(qp);
    qp->wr_id = number("id");
    qp->wr_flags = IBV_SEND_SIGNALED;
    if (has("op", "atomic-write")) {
        ibv_wr_atomic_write(qp, number("key"), number("address"), &value);
    } else {
        if (has("op", "add")) ibv_wr_atomic_fetch_add(qp, number("key"), number("address"), value);
        if (has("op", "swap")) ibv_wr_atomic_cmp_swp(qp, number("key"), number("address"), number("compare"), value);
        ibv_wr_set_sge_list(qp, parse_sges(result), result);
    }
    MUST(!ibv_wr_complete(qp));
}

static enum ibv_wr_opcode opcode(void) {
    int immediate = *text("immediate");
    if (has("op", "send") && *text("invalidate")) return IBV_WR_SEND_WITH_INV;
    if (has("op", "send")) return immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
    if (has("op", "write")) return immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    if (has("op", "read")) return IBV_WR_RDMA_READ;
    MUST(has("op", "invalidate"));
    return IBV_WR_LOCAL_INV;
}

static void post(void) {
    if (has("op", "atomic-write") || has("op", "add") || has("op", "swap")) {
        post_atomic();
        return;
    }
    MUST(now.list_length < DEPTH);
    struct ibv_sge *sges = now.list_sges[now.list_length];
    struct ibv_send_wr *refused, *request = &now.list[now.list_length++];
    *request = (struct ibv_send_wr){.wr_id = number("id"), .sg_list = sges, .num_sge = parse_sges(sges), .opcode = opcode()};
    request->send_flags = !has("flags", "unsignalled") * IBV_SEND_SIGNALED | has("flags", "inline") * IBV_SEND_INLINE |
                          has("flags", "solicited") * IBV_SEND_SOLICITED | has("flags", "fence") * IBV_SEND_FENCE;
    if (*text("immediate")) request->imm_data = htonl(number("immediate"));
    if (*text("invalidate")) request->invalidate_rkey = number("invalidate");
    if (now.ah) {
        request->wr.ud.ah = now.ah;
        request->wr.ud.remote_qpn = now.remote_qpn;
        request->wr.ud.remote_qkey = has("flags", "wrong-qkey") ? Q_KEY + 1 : Q_KEY;
    } else {
        request->wr.rdma.remote_addr = number("address");
        request->wr.rdma.rkey = number("key");
    }
    if (request != now.list) request[-1].next = request;
    if (!has("flags", "more")) {
        now.list_length = 0;
        if (ibv_post_send(now.qp, now.list, &refused)) printf("refused");
    }
}

static int64_t milliseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void poll_cq(void) {
    int64_t deadline = milliseconds() + number("ms");
    struct ibv_wc *wc = &now.last;
    while (ibv_poll_cq(now.cq, 1, wc) != 1) {
        if (milliseconds() >= deadline) {
            printf("none");
            return;
        }
        usleep(500);
    }
    printf("id=%" PRIu64 " status=%d", wc->wr_id, wc->status);
    if (wc->status != IBV_WC_SUCCESS) return;
    printf(" opcode=%d", wc->opcode);
    if (wc->opcode & IBV_WC_RECV || wc->opcode == IBV_WC_RDMA_READ) printf(" bytes=%u", wc->byte_len);
    if (wc->opcode & IBV_WC_RECV) {
        if (wc->wc_flags & IBV_WC_WITH_IMM) printf(" immediate=%u", ntohl(wc->imm_data));
        /* rxe passes on the kernel's own flag for this, which libibverbs knows as IP_CSUM_OK. */
        if (wc->wc_flags & (IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK)) printf(" invalidated=%u", wc->invalidated_rkey);
        if (now.ah) printf(" from=%u", wc->src_qp);
    }
}

static void arm(void) {
    MUST(!ibv_req_notify_cq(now.cq, 1));
}

static void event(void) {
    struct ibv_cq *cq;
    void *context;
    int raised = poll(&(struct pollfd){now.channel->fd, POLLIN, 0}, 1, number("ms"));
    if (raised) {
        MUST(!ibv_get_cq_event(now.channel, &cq, &context));
        ibv_ack_cq_events(cq, 1);
    }
    printf(raised ? "raised" : "quiet");
}

static void state(void) {
    struct ibv_qp_attr attr;
    MUST(!ibv_query_qp(now.qp, &attr, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}));
    printf(attr.qp_state == IBV_QPS_RTS ? "RTS" : attr.qp_state == IBV_QPS_ERR ? "ERR" : "other");
}

static void sum(void) {
    struct ibv_sge range[MAX_SGES];
    MUST(parse_sges(range) == 1);
    uint64_t hash = 0, *words = (uint64_t *)range->addr;
    for (size_t i = 0; i < range->length / 8; i++) hash = ((hash << 23 | hash >> 41) ^ words[i]) * 0x100000001b3;
    printf("%" PRIx64, hash);
}

static void peek(void) {
    struct ibv_sge range[MAX_SGES];
    MUST(parse_sges(range) == 1);
    for (size_t i = 0; i < range->length; i++) printf("%02x", ((uint8_t *)range->addr)[i]);
}

static const struct {
    const char *name;
    void (*run)(void);
} commands[] = {
    {"begin", begin},   {"connect", connect_qp}, {"answer", answer}, {"join", join},    {"region", region},
    {"window", window}, {"receive", receive},    {"post", post},     {"poll", poll_cq}, {"arm", arm},
    {"event", event},   {"state", state},        {"sum", sum},       {"peek", peek},   {"aim", aim},
};

static void talk_to(const char *address, const char *port) {
    struct sockaddr_in test = {.sin_family = AF_INET, .sin_port = htons(atoi(port))};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    MUST(inet_pton(AF_INET, address, &test.sin_addr) == 1);
    MUST(!connect(connection, (struct sockaddr *)&test, sizeof test));
    MUST(!setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    MUST(dup2(connection, STDIN_FILENO) >= 0 && dup2(connection, STDOUT_FILENO) >= 0);
}

int main(int argc, char **argv) {
    struct ibv_device **devices = ibv_get_device_list(NULL);
    MUST(argc == 4 && devices && devices[0]);
    MUST(device = ibv_open_device(devices[0]));
    gid_index = atoi(argv[1]);
    talk_to(argv[2], argv[3]);
    while (fgets(line, sizeof line, stdin)) {
        size_t i = 0, length = strcspn(line, " \n");
        while (strlen(commands[i].name) != length || strncmp(line, commands[i].name, length)) MUST(++i < LENGTH(commands));
        commands[i].run();
        putchar('\n');
        fflush(stdout);
    }
    end();
    return 0;
}
