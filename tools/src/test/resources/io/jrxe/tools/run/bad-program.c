/*
 * A fuzzer. Short-lived processes make real objects, and then write mutated commands and scribble on their rings and
 * doorbells, while a neighbour checks its own traffic. No command may fail with EIO, which is the device's own fault.
 * Run it in a network namespace: it makes up addresses. Usage: bad-program SECONDS SEED
 */
#include "common.h"

#include <dlfcn.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_cma.h>
#include <time.h>

enum { STEPS = 400, MAX_RINGS = 32, KNOWN = 64, CAPTURED = 128, RING_HEADER = 384 };

static struct { long commands, accepted, scribbles; } *totals;
/* Values that mean something: handles, keys, addresses. */
static uint64_t known[KNOWN];
static struct ring { char *bytes; size_t length; } rings[MAX_RINGS];
static int ring_count;
/* What the libraries wrote while the objects were made, to be mutated. */
static struct captured { int fd; size_t length; char bytes[512]; } captured[CAPTURED];
static int captured_count;
static bool capturing;

ssize_t write(int fd, const void *bytes, size_t length)
{
    if (capturing && captured_count < CAPTURED && length <= sizeof captured->bytes) {
        captured[captured_count] = (struct captured){fd, length, {0}};
        memcpy(captured[captured_count++].bytes, bytes, length);
    }
    return ((__typeof__(write) *)dlsym(RTLD_NEXT, "write"))(fd, bytes, length);
}

static uint64_t value(void)
{
    static const uint64_t EDGES[] = {0x7f, 0xff, 0xffff, 0x10000, 0xffffff, INT32_MAX, 1u << 31, UINT32_MAX, INT64_MAX, 1ULL << 63, -1ULL, -8ULL};
    switch (random() % 6) {
    case 0: return random() % 20;
    case 1: return EDGES[random() % (sizeof EDGES / sizeof *EDGES)];
    case 2: return 1ULL << random() % 64;
    case 3: return (uint64_t)random() << 33 ^ random();
    default: return known[random() % KNOWN] + (random() % 4 ? 0 : random() % 9000);
    }
}

static void mutate(char *bytes, size_t length)
{
    size_t width = 1 << random() % 4;
    uint64_t word = value();
    if (length >= width)
        memcpy(bytes + random() % (length / width) * width, &word, width);
}

static void write_mutant(char *answers)
{
    struct captured mutant = captured[random() % captured_count];
    /* The answer went to a stack frame that is gone. */
    for (size_t at = 8; at <= 24 && at + 8 <= mutant.length; at += 8) {
        uintptr_t word;
        memcpy(&word, mutant.bytes + at, sizeof word);
        if (labs((long)(word - (uintptr_t)&mutant)) < 1 << 20)
            memcpy(mutant.bytes + at, &answers, sizeof answers);
    }
    for (int i = random() % 4; i > 0; i--)
        mutate(mutant.bytes + 8, mutant.length - 8);
    if (random() % 16 == 0)
        mutate(mutant.bytes, 8);
    if (random() % 16 == 0)
        mutant.bytes[0] = random() % 42;
    if (random() % 32 == 0)
        mutant.length = random() % sizeof mutant.bytes;
    bool accepted = write(mutant.fd, mutant.bytes, mutant.length) > 0;
    CHECK(accepted || errno != EIO);
    totals->commands++;
    totals->accepted += accepted;
}

static void scribble(void)
{
    struct ring ring = rings[random() % ring_count];
    static const size_t INDEXES[] = {128, 128, 128, 256, 64, 4, 0};
    if (random() % 3 == 0)
        *(uint32_t *)(ring.bytes + INDEXES[random() % (random() % 20 ? 5 : 7)]) += random() % 4 ? 1 : value();
    else if (ring.length > 1 << 20 && random() % 2)
        mutate(ring.bytes + 64 + (1 << 15), 128); /* the states among the doorbells */
    else
        for (int i = 0; i < 8; i++)
            mutate(ring.bytes + RING_HEADER + random() % 8 * 512, 256);
    totals->scribbles++;
}

static void find_rings(void)
{
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char *start, *end; fgets(line, sizeof line, maps) && ring_count < MAX_RINGS;)
        if (strstr(line, "uverbs0") && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            rings[ring_count++] = (struct ring){start, end - start};
    fclose(maps);
}

/* Through the provider, which may itself crash on a ring that has been scribbled on. */
static void post_something(struct pair *p, struct ibv_ah *ah, struct ibv_mw *window)
{
    struct ibv_sge local = range(p, random() % PAGE, random() % (random() % 2 ? 60 : 70000));
    struct ibv_send_wr request = {.opcode = random() % 10, .send_flags = random() % 8, .wr.rdma = {(uintptr_t)p->memory, p->mr->rkey}};
    if (p->qp[0]->qp_type == IBV_QPT_UD)
        request.wr.ud = (__typeof__(request.wr.ud)){ah, p->qp[1]->qp_num, 7};
    else if (request.opcode == IBV_WR_BIND_MW)
        request.bind_mw = (__typeof__(request.bind_mw)){window, value(), {p->mr, (uintptr_t)p->memory, value(), value() & 15}};
    post_receive(p, 0, local);
    CHECK(post(p->qp[0], request, local) != EIO);
}

static void misbehave(void)
{
    capturing = true;
    struct pair p = make_pair(IBV_QPT_RC + random() % 3, 7, 15, random() % 2);
    struct ibv_ah_attr path = own_path(p.context);
    struct ibv_ah *ah = ibv_create_ah(p.pd, &path);
    struct ibv_mw *window = ibv_alloc_mw(p.pd, 1 + random() % 2);
    struct ibv_srq *srq = ibv_create_srq(p.pd, &(struct ibv_srq_init_attr){.attr = {4, 1, 0}});
    union ibv_gid group = {{[10] = 255, 255, 239, 1, 2, 3}};
    CHECK(ah && window && srq);
    ibv_modify_srq(srq, &(struct ibv_srq_attr){8, 1, 2}, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT);
    ibv_query_srq(srq, &(struct ibv_srq_attr){0});
    ibv_destroy_srq(srq);
    ibv_destroy_ah(ibv_create_ah(p.pd, &path));
    ibv_dealloc_mw(ibv_alloc_mw(p.pd, 1));
    ibv_dereg_mr(ibv_reg_mr(p.pd, p.memory, PAGE, 0));
    ibv_dealloc_pd(ibv_alloc_pd(p.context));
    ibv_destroy_cq(ibv_cq_ex_to_cq(ibv_create_cq_ex(p.context, &(struct ibv_cq_init_attr_ex){.cqe = 1})));
    ibv_destroy_qp(ibv_create_qp_ex(p.context, &(struct ibv_qp_init_attr_ex){.send_cq = p.cq[0], .recv_cq = p.cq[0], .qp_type = IBV_QPT_RC,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS, .pd = p.pd}));
    ibv_query_device_ex(p.context, NULL, &(struct ibv_device_attr_ex){0});
    ibv_query_qp(p.qp[0], &(struct ibv_qp_attr){0}, 0, &(struct ibv_qp_init_attr){0});
    ibv_resize_cq(p.cq[1], 31);
    ibv_attach_mcast(p.qp[1], &group, 0);
    ibv_detach_mcast(p.qp[1], &group, 0);
    for (int i = 0; i < 6; i++) {
        ibv_req_notify_cq(p.cq[i % 2], i % 3);
        post_something(&p, ah, window);
    }

    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *listener, *client, *member;
    OK(rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP) || rdma_create_id(channel, &client, NULL, RDMA_PS_TCP));
    struct sockaddr_in address = own_address(7700), multicast = {AF_INET, 0, {htonl(0xef010203)}, {0}};
    OK(fcntl(channel->fd, F_SETFL, O_NONBLOCK));
    rdma_set_option(client, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, &(uint8_t){4}, 1);
    rdma_bind_addr(listener, (struct sockaddr *)&address);
    rdma_listen(listener, 1);
    rdma_resolve_addr(client, NULL, (struct sockaddr *)&address, 100);
    for (int i = 0; i < 4 && is_readable(channel->fd, 10); i++) {
        struct rdma_cm_event *event;
        struct rdma_conn_param offer = {.qp_num = p.qp[0]->qp_num};
        OK(rdma_get_cm_event(channel, &event));
        if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED)
            rdma_resolve_route(client, 100);
        rdma_init_qp_attr(event->id, &(struct ibv_qp_attr){.qp_state = IBV_QPS_RTR}, &(int){0});
        (void)(rdma_connect(client, &offer) && (random() % 4 ? rdma_accept(event->id, &offer) : rdma_reject(event->id, "", 1)));
        rdma_ack_cm_event(event);
    }
    rdma_notify(client, IBV_EVENT_COMM_EST);
    rdma_migrate_id(client, channel);
    if (random() % 2)
        rdma_disconnect(client);
    OK(rdma_create_id(channel, &member, NULL, RDMA_PS_UDP));
    rdma_bind_addr(member, (struct sockaddr *)&address);
    rdma_join_multicast(member, (struct sockaddr *)&multicast, NULL);
    rdma_leave_multicast(member, (struct sockaddr *)&multicast);
    rdma_destroy_id(member);
    capturing = false;

    uint64_t meaningful[] = {p.mr->lkey, window->rkey, (uintptr_t)p.memory, p.qp[0]->qp_num, p.qp[1]->qp_num, p.qp[0]->handle, p.qp[1]->handle,
        p.cq[0]->handle, p.mr->handle, ah->handle, channel->fd, p.channel->fd, p.context->async_fd, p.context->cmd_fd, known[0], known[1]};
    for (int i = 0; i < KNOWN; i++)
        known[i] = meaningful[i % (sizeof meaningful / sizeof *meaningful)];
    find_rings();
    /* Replayed as they are, the first commands would reset the queue pairs again and again. */
    int commands_in_ten = random() % 11;
    for (int step = 0; step < STEPS; step++) {
        if (random() % 10 < commands_in_ten)
            write_mutant(p.memory + 200 * PAGE);
        else if (random() % 2)
            scribble();
        else
            post_something(&p, ah, window);
        if (random() % 40 == 0) /* since one bad request ends a queue pair's work */
            for (int i = 0; i < captured_count; i++)
                if (captured[i].fd == p.context->cmd_fd && captured[i].bytes[0] == IB_USER_VERBS_CMD_MODIFY_QP)
                    CHECK(write(captured[i].fd, captured[i].bytes, captured[i].length) > 0 || errno != EIO);
    }
}

static void check_neighbour(struct pair *p)
{
    for (int i = 0; i < 9000; i++)
        p->memory[i] = random();
    OK(reach(p, IBV_WR_RDMA_WRITE, range(p, 0, 9000), p->memory + 4 * PAGE, p->mr->rkey));
    OK(memcmp(p->memory, p->memory + 4 * PAGE, 9000));
    for (int i = 8 * PAGE; i < 256 * PAGE; i += 509)
        EQUAL(p->memory[i], 0);
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    setlinebuf(stdout);
    if (!strcmp(arguments[0], "bad")) {
        CHECK((totals = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0)) != MAP_FAILED);
        srandom(atol(arguments[1]));
        CHECK(sscanf(arguments[2], "%lu %lu", &known[0], &known[1]) == 2);
        alarm(20);
        misbehave();
        _exit(0);
    }

    /* The bad ones are told the neighbour's key and address, and start afresh, so that they do not have its files. */
    struct pair neighbour = rc_pair();
    char seed_text[32], secrets[64];
    sprintf(secrets, "%u %lu", neighbour.mr->rkey, (uintptr_t)neighbour.memory + 16 * PAGE);
    CHECK(dup2(memfd_create("totals", 0), STDIN_FILENO) == STDIN_FILENO && !ftruncate(STDIN_FILENO, PAGE));
    totals = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, STDIN_FILENO, 0);
    long seed = atol(arguments[2]), programs = 0, crashes = 0;
    for (time_t end = time(NULL) + atoi(arguments[1]); time(NULL) < end; programs++) {
        int status;
        sprintf(seed_text, "%ld", seed + programs);
        if (fork() == 0)
            _exit(execl("/proc/self/exe", "bad", seed_text, secrets, NULL));
        do
            check_neighbour(&neighbour);
        while (!waitpid(-1, &status, WNOHANG) && !usleep(2000));
        bool crashed = WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM;
        if (status && !crashed)
            return printf("seed %s ended with status %d\n", seed_text, status) > 0;
        crashes += crashed;
    }
    printf("%ld programs, of which %ld crashed themselves; %ld commands, %ld accepted; %ld scribbles\n", programs, crashes,
           totals->commands, totals->accepted, totals->scribbles);
}
