/* What the test programs of jrxe run share: checks, and two connected queue pairs in one context. */
#pragma once
#define _GNU_SOURCE

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EQUAL(found, expected)                                                                                \
    do {                                                                                                      \
        long long was = (long long)(found);                                                                   \
        if (was != (long long)(expected)) {                                                                   \
            printf("line %d: %s is %lld, not %s (errno %d)\n", __LINE__, #found, was, #expected, errno);      \
            fflush(stdout);                                                                                   \
            _exit(1);                                                                                         \
        }                                                                                                     \
    } while (0)
#define CHECK(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, 0)
/* For a call that returns NULL or -1. */
#define FAILS(call, error) do { errno = 0; long result = (long)(call); EQUAL(result == 0 || result == -1 ? errno : 0, error); } while (0)

enum {
    GID_INDEX = 1,
    PAGE = 4096,
    REMOTE = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
    ALL_RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | REMOTE,
};

struct pair {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_srq *srq;
    /* The first sends and the second receives. */
    struct ibv_cq *cq[2];
    struct ibv_qp *qp[2];
    struct ibv_mr *mr;
    char *memory;
};

static inline struct ibv_context *open_device(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    CHECK(devices && devices[0]);
    struct ibv_context *context = ibv_open_device(devices[0]);
    CHECK(context);
    ibv_free_device_list(devices);
    return context;
}

static inline char *map(void *at, size_t length)
{
    char *memory = mmap(at, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

static inline struct ibv_ah_attr own_path(struct ibv_context *context)
{
    struct ibv_ah_attr path = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = GID_INDEX, .hop_limit = 1}};
    OK(ibv_query_gid(context, 1, GID_INDEX, &path.grh.dgid));
    return path;
}

static inline struct sockaddr_in own_address(int port)
{
    struct ibv_context *context = open_device();
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct ibv_ah_attr path = own_path(context);
    memcpy(&address.sin_addr, path.grh.dgid.raw + 12, 4);
    ibv_close_device(context);
    return address;
}

static inline int move(struct ibv_qp *qp, enum ibv_qp_state state)
{
    return ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE);
}

static inline void ready(struct ibv_qp *qp, uint32_t peer)
{
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = REMOTE, .qkey = 7, .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer, .ah_attr = own_path(qp->context), .max_rd_atomic = 4, .max_dest_rd_atomic = 4, .min_rnr_timer = 1,
        .timeout = 18, .retry_cnt = 6, .rnr_retry = 7};
    bool rc = qp->qp_type == IBV_QPT_RC, ud = qp->qp_type == IBV_QPT_UD;
    OK(ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | (ud ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS)));
    a.qp_state = IBV_QPS_RTR;
    OK(ibv_modify_qp(qp, &a, IBV_QP_STATE | (ud ? 0 : IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN) |
                                 (rc ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0)));
    a.qp_state = IBV_QPS_RTS;
    OK(ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_SQ_PSN |
                                 (rc ? IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC : 0)));
}

static inline void connect_pair(struct pair *p)
{
    for (int i = 0; i < 2; i++)
        OK(move(p->qp[i], IBV_QPS_RESET));
    for (int i = 0; i < 2; i++)
        ready(p->qp[i], p->qp[!i]->qp_num);
}

static inline struct pair make_pair(enum ibv_qp_type type, int depth, int completions, bool shared)
{
    struct pair p = {.context = open_device(), .memory = map(NULL, 256 * PAGE)};
    CHECK(p.pd = ibv_alloc_pd(p.context));
    CHECK(p.channel = ibv_create_comp_channel(p.context));
    CHECK(p.mr = ibv_reg_mr(p.pd, p.memory, 256 * PAGE, ALL_RIGHTS));
    if (shared)
        CHECK(p.srq = ibv_create_srq(p.pd, &(struct ibv_srq_init_attr){.attr = {.max_wr = depth, .max_sge = 2}}));
    for (int i = 0; i < 2; i++) {
        CHECK(p.cq[i] = ibv_create_cq(p.context, completions, NULL, p.channel, 0));
        CHECK(p.qp[i] = ibv_create_qp(p.pd, &(struct ibv_qp_init_attr){.send_cq = p.cq[i], .recv_cq = p.cq[i], .srq = p.srq,
                                                                       .cap = {depth, depth, 2, 2, 64}, .qp_type = type}));
    }
    connect_pair(&p);
    return p;
}

static inline struct pair rc_pair(void)
{
    return make_pair(IBV_QPT_RC, 15, 63, false);
}

static inline struct ibv_sge range(struct pair *p, size_t offset, uint32_t length)
{
    return (struct ibv_sge){(uintptr_t)p->memory + offset, length, p->mr->lkey};
}

static inline int post(struct ibv_qp *qp, struct ibv_send_wr request, struct ibv_sge local)
{
    struct ibv_send_wr *bad;
    request.sg_list = &local;
    request.num_sge = local.length > 0;
    return ibv_post_send(qp, &request, &bad);
}

static inline int send_message(struct pair *p, uint64_t id, int flags)
{
    return post(p->qp[0], (struct ibv_send_wr){.wr_id = id, .opcode = IBV_WR_SEND, .send_flags = flags}, range(p, 0, 8));
}

static inline int post_receive(struct pair *p, uint64_t id, struct ibv_sge local)
{
    struct ibv_recv_wr request = {.wr_id = id, .sg_list = &local, .num_sge = 1}, *bad;
    return p->srq ? ibv_post_srq_recv(p->srq, &request, &bad) : ibv_post_recv(p->qp[1], &request, &bad);
}

static inline struct ibv_wc next_completion(struct ibv_cq *cq)
{
    struct ibv_wc completion;
    int found;
    while (!(found = ibv_poll_cq(cq, 1, &completion)))
        ;
    EQUAL(found, 1);
    return completion;
}

#define COMPLETES(cq, id, expected) do { struct ibv_wc wc = next_completion(cq); EQUAL(wc.wr_id, id); EQUAL(wc.status, expected); } while (0)

/* Returns the status of a one-sided operation. */
static inline int reach(struct pair *p, enum ibv_wr_opcode opcode, struct ibv_sge local, const void *address, uint32_t key)
{
    OK(post(p->qp[0], (struct ibv_send_wr){.opcode = opcode, .send_flags = IBV_SEND_SIGNALED, .wr.rdma = {(uintptr_t)address, key}}, local));
    return next_completion(p->cq[0]).status;
}

static inline bool is_readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, timeout_ms) == 1;
}
