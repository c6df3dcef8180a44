/* Cases of verbs and rdma_cm, each in a process of its own. With the argument "linux", only those that rxe passes too. */
#include "common.h"

#include <dirent.h>
#include <dlfcn.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_cma.h>
#include <sys/resource.h>
#include <sys/shm.h>

static enum ibv_event_type next_async(struct ibv_context *context)
{
    struct ibv_async_event event;
    OK(ibv_get_async_event(context, &event));
    ibv_ack_async_event(&event);
    return event.event_type;
}

static void what_is_in_use_is_busy(void)
{
    struct pair p = make_pair(IBV_QPT_RC, 4, 4, true);
    EQUAL(ibv_dealloc_pd(p.pd), EBUSY);
    EQUAL(ibv_destroy_cq(p.cq[0]), EBUSY);
    EQUAL(ibv_destroy_srq(p.srq), EBUSY);
    for (int i = 0; i < 2; i++) {
        OK(ibv_destroy_qp(p.qp[i]));
        OK(ibv_destroy_cq(p.cq[i]));
    }
    OK(ibv_destroy_srq(p.srq));
    EQUAL(ibv_dealloc_pd(p.pd), EBUSY);
    OK(ibv_dereg_mr(p.mr));
    OK(ibv_dealloc_pd(p.pd));
}

static void bad_arguments_get_their_errno(void)
{
    struct pair p = rc_pair();
    char *read_only = map(NULL, 2 * PAGE);
    OK(mprotect(read_only, PAGE, PROT_READ));
    OK(munmap(read_only + PAGE, PAGE));
    FAILS(ibv_reg_mr(p.pd, read_only, PAGE, IBV_ACCESS_LOCAL_WRITE), EFAULT);
    FAILS(ibv_reg_mr(p.pd, read_only, PAGE + 1, 0), EFAULT);
    CHECK(ibv_reg_mr(p.pd, read_only, PAGE, IBV_ACCESS_REMOTE_READ));
    FAILS(ibv_reg_mr(p.pd, p.memory, PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
    FAILS(ibv_reg_mr_iova(p.pd, p.memory, PAGE, 1, 0), EINVAL);
    FAILS(ibv_create_cq(p.context, 0, NULL, NULL, 0), EINVAL);
    FAILS(ibv_create_ah(p.pd, &(struct ibv_ah_attr){.port_num = 1}), EINVAL);
    EQUAL(ibv_query_port(p.context, 2, &(struct ibv_port_attr){0}), EINVAL);
    EQUAL(move(p.qp[0], IBV_QPS_RTR), EINVAL);
    OK(move(p.qp[0], IBV_QPS_RESET));
    EQUAL(move(p.qp[0], IBV_QPS_INIT), EINVAL);
    EQUAL(send_message(&p, 1, 0), EINVAL);
}

static void handles_and_keys_belong_to_their_context(void)
{
    struct pair p = rc_pair(), other = rc_pair();
    struct ibv_pd stolen = {open_device(), p.pd->handle};
    FAILS(ibv_reg_mr(&stolen, p.memory, PAGE, 0), ENOENT);
    struct { struct ib_uverbs_cmd_hdr header; uint32_t handle; } free_pd = {{IB_USER_VERBS_CMD_DEALLOC_PD, 3, 0}, p.pd->handle};
    FAILS(write(stolen.context->cmd_fd, &free_pd, sizeof free_pd), ENOENT);
    EQUAL(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, 8), other.memory, other.mr->rkey), IBV_WC_REM_ACCESS_ERR);
}

static void every_size_arrives_whole(void)
{
    struct pair p = rc_pair();
    char *far = p.memory + 128 * PAGE;
    for (size_t size = 1; size < 64 * PAGE; size = size * 3 + 1) {
        for (size_t i = 0; i < size; i++)
            p.memory[i] = random();
        OK(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, size), far + 3, p.mr->rkey));
        OK(reach(&p, IBV_WR_RDMA_READ, range(&p, 64 * PAGE, size), far + 3, p.mr->rkey));
        OK(post_receive(&p, size, range(&p, 192 * PAGE, 64 * PAGE)));
        OK(post(p.qp[0], (struct ibv_send_wr){.opcode = IBV_WR_SEND_WITH_IMM, .imm_data = htonl(0x01020304)}, range(&p, 64 * PAGE, size)));
        struct ibv_wc wc = next_completion(p.cq[1]);
        CHECK(!wc.status && wc.opcode == IBV_WC_RECV && wc.wr_id == size && wc.byte_len == size && wc.qp_num == p.qp[1]->qp_num);
        CHECK(wc.wc_flags & IBV_WC_WITH_IMM && ntohl(wc.imm_data) == 0x01020304);
        OK(memcmp(p.memory, p.memory + 192 * PAGE, size));
    }
}

static void equal_addresses_and_chosen_iovas(void)
{
    struct pair p = rc_pair();
    struct ibv_mr *twin = ibv_reg_mr(p.pd, p.memory, PAGE, ALL_RIGHTS), *moved = ibv_reg_mr_iova(p.pd, p.memory + PAGE, PAGE, 5 * PAGE, ALL_RIGHTS);
    CHECK(twin && moved);
    strcpy(p.memory, "twin");
    OK(reach(&p, IBV_WR_RDMA_WRITE, (struct ibv_sge){(uintptr_t)p.memory, 5, twin->lkey}, (void *)(5 * PAGE + 9), moved->rkey));
    OK(strcmp(p.memory + PAGE + 9, "twin"));
}

static void a_datagram_has_its_header_and_sender(void)
{
    struct pair p = make_pair(IBV_QPT_UD, 4, 4, false);
    struct ibv_ah_attr path = own_path(p.context);
    struct ibv_ah *ah = ibv_create_ah(p.pd, &path);
    OK(post_receive(&p, 1, range(&p, PAGE, PAGE)));
    OK(post(p.qp[0], (struct ibv_send_wr){.opcode = IBV_WR_SEND, .send_flags = IBV_SEND_INLINE, .wr.ud = {ah, p.qp[1]->qp_num, 7}},
            (struct ibv_sge){(uintptr_t)"inline", 7, 0}));
    struct ibv_wc wc = next_completion(p.cq[1]);
    CHECK(!wc.status && wc.byte_len == 47 && wc.src_qp == p.qp[0]->qp_num && wc.wc_flags & IBV_WC_GRH);
    OK(strcmp(p.memory + PAGE + 40, "inline"));
    CHECK(ibv_create_ah_from_wc(p.pd, &wc, (struct ibv_grh *)(p.memory + PAGE), 1));
}

static void a_slot_is_taken_until_its_request_ends(void)
{
    struct pair p = rc_pair();
    for (int i = 0; i < 15; i++)
        OK(send_message(&p, i, i == 14 ? IBV_SEND_SIGNALED : 0));
    EQUAL(send_message(&p, 15, 0), ENOMEM);
    for (int i = 0; i < 15; i++)
        OK(post_receive(&p, i, range(&p, PAGE, 8)));
    COMPLETES(p.cq[0], 14, IBV_WC_SUCCESS);
    for (int i = 0; i < 14; i++)
        OK(send_message(&p, i, 0));
}

static void a_deep_queue_keeps_its_order(void)
{
    enum { DEPTH = 5000 };
    struct pair p = make_pair(IBV_QPT_RC, DEPTH, DEPTH, false);
    for (int i = 0; i < DEPTH; i++)
        OK(send_message(&p, i, IBV_SEND_SIGNALED));
    for (int i = 0; i < DEPTH / 2; i++)
        OK(post_receive(&p, i, range(&p, PAGE, 8)));
    for (int i = 0; i < DEPTH / 2; i++)
        COMPLETES(p.cq[0], i, IBV_WC_SUCCESS);
    OK(move(p.qp[0], IBV_QPS_ERR));
    for (int i = DEPTH / 2; i < DEPTH; i++)
        COMPLETES(p.cq[0], i, IBV_WC_WR_FLUSH_ERR);
}

static void a_bad_key_fails_in_its_turn(void)
{
    struct pair p = rc_pair(), other = rc_pair();
    OK(send_message(&p, 1, IBV_SEND_SIGNALED));
    OK(post(p.qp[0], (struct ibv_send_wr){.wr_id = 2, .opcode = IBV_WR_SEND}, range(&other, 0, 8)));
    OK(send_message(&p, 3, 0));
    OK(post_receive(&p, 1, range(&p, PAGE, 8)));
    COMPLETES(p.cq[0], 1, IBV_WC_SUCCESS);
    COMPLETES(p.cq[0], 2, IBV_WC_LOC_PROT_ERR);
    COMPLETES(p.cq[0], 3, IBV_WC_WR_FLUSH_ERR);

    OK(post_receive(&other, 4, range(&other, 256 * PAGE - 4, 8)));
    OK(send_message(&other, 5, 0));
    COMPLETES(other.cq[1], 4, IBV_WC_LOC_PROT_ERR);
    COMPLETES(other.cq[0], 5, IBV_WC_REM_OP_ERR);
}

static void work_is_flushed_in_err_and_forgotten_in_reset(void)
{
    struct pair p = rc_pair();
    OK(post_receive(&p, 1, range(&p, 0, 8)));
    OK(move(p.qp[1], IBV_QPS_ERR));
    COMPLETES(p.cq[1], 1, IBV_WC_WR_FLUSH_ERR);
    for (int i = 0; i < 40; i++) {
        OK(post_receive(&p, i, range(&p, 0, 8)));
        COMPLETES(p.cq[1], i, IBV_WC_WR_FLUSH_ERR);
    }
    connect_pair(&p);
    OK(post_receive(&p, 2, range(&p, 0, 8)));
    OK(move(p.qp[1], IBV_QPS_RESET));
    OK(send_message(&p, 3, IBV_SEND_SIGNALED));
    connect_pair(&p);
    OK(post_receive(&p, 4, range(&p, 0, 8)));
    OK(send_message(&p, 5, IBV_SEND_SIGNALED));
    COMPLETES(p.cq[1], 4, IBV_WC_SUCCESS);
    COMPLETES(p.cq[0], 5, IBV_WC_SUCCESS);
}

static void sqd_holds_sends_back(void)
{
    struct pair p = rc_pair();
    OK(post_receive(&p, 1, range(&p, PAGE, 8)));
    OK(ibv_modify_qp(p.qp[0], &(struct ibv_qp_attr){.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1}, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
    EQUAL(next_async(p.context), IBV_EVENT_SQ_DRAINED);
    OK(send_message(&p, 2, IBV_SEND_SIGNALED));
    struct ibv_qp_attr attributes;
    OK(ibv_query_qp(p.qp[0], &attributes, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}));
    CHECK(attributes.qp_state == IBV_QPS_SQD && !attributes.sq_draining && attributes.dest_qp_num == p.qp[1]->qp_num);
    OK(ibv_poll_cq(p.cq[1], 1, &(struct ibv_wc){0}));
    OK(move(p.qp[0], IBV_QPS_RTS));
    COMPLETES(p.cq[0], 2, IBV_WC_SUCCESS);
}

static void exchange(struct pair *p, int flags)
{
    OK(post_receive(p, 1, range(p, PAGE, 8)));
    OK(send_message(p, 1, flags | IBV_SEND_SIGNALED));
    COMPLETES(p->cq[0], 1, IBV_WC_SUCCESS);
    COMPLETES(p->cq[1], 1, IBV_WC_SUCCESS);
}

static void take_event(struct pair *p, struct ibv_cq *expected)
{
    struct ibv_cq *cq;
    OK(ibv_get_cq_event(p->channel, &cq, &(void *){NULL}));
    CHECK(cq == expected);
    ibv_ack_cq_events(cq, 1);
}

static void an_arming_gives_one_event(void)
{
    struct pair p = rc_pair();
    OK(ibv_req_notify_cq(p.cq[1], true));
    exchange(&p, 0);
    CHECK(!is_readable(p.channel->fd, 0));
    exchange(&p, IBV_SEND_SOLICITED);
    take_event(&p, p.cq[1]);
    exchange(&p, IBV_SEND_SOLICITED);
    OK(fcntl(p.channel->fd, F_SETFL, O_NONBLOCK));
    FAILS(ibv_get_cq_event(p.channel, &(struct ibv_cq *){NULL}, &(void *){NULL}), EAGAIN);
}

/* More than a pipe holds. */
static void a_destroy_takes_back_unread_events(void)
{
    enum { EVENTS = 4500 };
    struct pair p = rc_pair();
    for (int i = 0; i <= EVENTS; i++) {
        OK(ibv_req_notify_cq(p.cq[0], false));
        OK(ibv_req_notify_cq(p.cq[1], false));
        exchange(&p, 0);
        OK(ibv_query_port(p.context, 1, &(struct ibv_port_attr){0})); /* the event follows its entry */
        if (i == 0) {
            take_event(&p, p.cq[1]);
            take_event(&p, p.cq[0]);
        }
    }
    OK(ibv_destroy_qp(p.qp[0]));
    OK(ibv_destroy_cq(p.cq[0]));
    for (int i = 0; i < EVENTS; i++)
        take_event(&p, p.cq[1]);
    CHECK(!is_readable(p.channel->fd, 0));
}

static void a_cq_overruns_unless_it_is_resized(void)
{
    struct pair p = make_pair(IBV_QPT_RC, 15, 3, false);
    for (int i = 0; i < 8; i++) {
        if (i == 3)
            OK(ibv_resize_cq(p.cq[1], 7));
        OK(post_receive(&p, i, range(&p, PAGE, 8)));
        OK(send_message(&p, i, IBV_SEND_SIGNALED));
        if (i < 7)
            COMPLETES(p.cq[0], i, IBV_WC_SUCCESS);
    }
    EQUAL(next_async(p.context), IBV_EVENT_CQ_ERR);
    for (int i = 0; i < 7; i++)
        COMPLETES(p.cq[1], i, IBV_WC_SUCCESS);
}

static void an_srq_grows_and_tells_of_its_limit(void)
{
    struct pair p = make_pair(IBV_QPT_RC, 3, 15, true);
    for (int i = 0; i < 7; i++) {
        if (i == 3) {
            EQUAL(post_receive(&p, i, range(&p, PAGE, 8)), ENOMEM);
            OK(ibv_modify_srq(p.srq, &(struct ibv_srq_attr){.max_wr = 7}, IBV_SRQ_MAX_WR));
            OK(ibv_modify_srq(p.srq, &(struct ibv_srq_attr){.srq_limit = 4}, IBV_SRQ_LIMIT));
        }
        OK(post_receive(&p, i, range(&p, PAGE, 8)));
    }
    for (int i = 0; i < 4; i++) {
        CHECK(!is_readable(p.context->async_fd, 0));
        OK(send_message(&p, i, IBV_SEND_SIGNALED));
        COMPLETES(p.cq[0], i, IBV_WC_SUCCESS);
        COMPLETES(p.cq[1], i, IBV_WC_SUCCESS);
    }
    EQUAL(next_async(p.context), IBV_EVENT_SRQ_LIMIT_REACHED);
    struct ibv_srq_attr attributes;
    OK(ibv_query_srq(p.srq, &attributes));
    CHECK(attributes.max_wr == 7 && attributes.srq_limit == 0);
}

static void a_failed_qp_of_an_srq_has_its_last_event(void)
{
    struct pair p = make_pair(IBV_QPT_RC, 3, 15, true);
    OK(move(p.qp[1], IBV_QPS_ERR));
    EQUAL(next_async(p.context), IBV_EVENT_QP_LAST_WQE_REACHED);
    OK(move(p.qp[0], IBV_QPS_ERR));
    CHECK(is_readable(p.context->async_fd, 10000));
    OK(ibv_destroy_qp(p.qp[0]));
    CHECK(!is_readable(p.context->async_fd, 0));
}

static void a_bound_window_holds_its_region(void)
{
    struct pair p = rc_pair();
    struct ibv_mw *window = ibv_alloc_mw(p.pd, IBV_MW_TYPE_1);
    OK(ibv_bind_mw(p.qp[0], window, &(struct ibv_mw_bind){9, IBV_SEND_SIGNALED, {p.mr, (uintptr_t)p.memory + PAGE, 8, IBV_ACCESS_REMOTE_WRITE}}));
    COMPLETES(p.cq[0], 9, IBV_WC_SUCCESS);
    OK(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, 8), p.memory + PAGE, window->rkey));
    EQUAL(ibv_dereg_mr(p.mr), EINVAL);
    OK(ibv_dealloc_mw(window));
    OK(ibv_dereg_mr(p.mr));
}

static void a_forked_child_has_verbs_and_memory_of_its_own(void)
{
    struct pair p = rc_pair();
    pid_t child = fork();
    if (child == 0) {
        struct ibv_mr *own = ibv_reg_mr(p.pd, p.memory, PAGE, 0);
        strcpy(p.memory, "child");
        OK(reach(&p, IBV_WR_RDMA_WRITE, (struct ibv_sge){(uintptr_t)p.memory, 6, own->lkey}, p.memory + PAGE, p.mr->rkey));
        OK(munmap(p.memory, 256 * PAGE));
        OK(close(p.context->cmd_fd));
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(!strcmp(p.memory + PAGE, "child") && !*p.memory);
    OK(system("true"));
    exchange(&p, 0);
}

/* The address has new memory, which a WRITE with the old key must leave alone. */
static void check_stale(struct pair *p, struct ibv_mr *stale, char *address)
{
    char *page = (char *)((uintptr_t)address & -PAGE);
    CHECK(mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == page || errno == EEXIST);
    memset(p->memory, 'x', 8);
    reach(p, IBV_WR_RDMA_WRITE, range(p, 0, 8), address, stale->rkey);
    EQUAL(*(volatile char *)address, 0);
    connect_pair(p);
}

static void unmapped_memory_is_not_written(void)
{
    struct pair p = rc_pair();
    char *memory = map(NULL, 5 * PAGE);
    struct ibv_mr *mr = ibv_reg_mr(p.pd, memory, 5 * PAGE, ALL_RIGHTS);
    OK(munmap(memory, 1));
    check_stale(&p, mr, memory + PAGE - 8);
    map(memory + PAGE, PAGE);
    check_stale(&p, mr, memory + PAGE);
    CHECK(mremap(memory + 3 * PAGE, 2 * PAGE, PAGE, 0) != MAP_FAILED);
    check_stale(&p, mr, memory + 4 * PAGE);
    CHECK(mremap(memory + 3 * PAGE, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map(NULL, PAGE)) != MAP_FAILED);
    check_stale(&p, mr, memory + 3 * PAGE);
    OK(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, 8), memory + 2 * PAGE, mr->rkey));
    EQUAL(memory[2 * PAGE], 'x');
}

static void freed_memory_is_not_written(void)
{
#ifndef __SANITIZE_ADDRESS__ /* which keeps freed memory to itself */
    struct pair p = rc_pair();
    for (int way = 0; way < 2; way++) {
        size_t size = 40 << 20;
        char *volatile block = malloc(size), *volatile middle = block + size / 2;
        struct ibv_mr *mr = ibv_reg_mr(p.pd, middle, PAGE, ALL_RIGHTS);
        if (way == 0)
            free(block);
        else
            CHECK(realloc(block, size / 4));
        check_stale(&p, mr, middle);
    }
#endif
}

static void detached_memory_is_not_written(void)
{
    struct pair p = rc_pair();
    int segment = shmget(IPC_PRIVATE, 2 * PAGE, 0600);
    char *memory = shmat(segment, NULL, 0);
    OK(shmctl(segment, IPC_RMID, NULL));
    struct ibv_mr *mr = ibv_reg_mr(p.pd, memory, 2 * PAGE, ALL_RIGHTS);
    OK(shmdt(memory));
    check_stale(&p, mr, memory + PAGE);
}

static void *keep_moving_memory(void *stop)
{
    while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
        OK(munmap(mremap(map(NULL, PAGE), PAGE, 64 * PAGE, MREMAP_MAYMOVE), 64 * PAGE));
    return NULL;
}

static void another_threads_mremap_spares_a_new_region(void)
{
    struct pair p = rc_pair();
    pthread_t threads[3];
    bool stop = false;
    for (int i = 0; i < 3; i++)
        OK(pthread_create(&threads[i], NULL, keep_moving_memory, &stop));
    for (int i = 0; i < 1000; i++) {
        char *memory = map(NULL, PAGE);
        struct ibv_mr *mr = ibv_reg_mr(p.pd, memory, PAGE, ALL_RIGHTS);
        OK(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, 8), memory, mr->rkey));
        OK(ibv_dereg_mr(mr) || munmap(memory, PAGE));
    }
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    for (int i = 0; i < 3; i++)
        OK(pthread_join(threads[i], NULL));
}

static void *post_while_cancelled(void *pair)
{
    pthread_cancel(pthread_self());
    send_message(pair, 1, 0);
    return NULL;
}

static void a_cancelled_thread_leaves_the_doorbell_working(void)
{
    struct pair p = rc_pair();
    pthread_t thread;
    OK(post_receive(&p, 1, range(&p, PAGE, 8)));
    OK(pthread_create(&thread, NULL, post_while_cancelled, &p) || pthread_join(thread, NULL));
    OK(reach(&p, IBV_WR_RDMA_WRITE, range(&p, 0, 8), p.memory, p.mr->rkey));
}

static void *work_alone(void *main_thread)
{
    OK(pthread_join((pthread_t)main_thread, NULL));
    struct pair p = rc_pair();
    exchange(&p, 0);
    _exit(0);
}

static void the_main_thread_may_end_first(void)
{
    OK(pthread_create(&(pthread_t){0}, NULL, work_alone, (void *)pthread_self()));
    pthread_exit(NULL);
}

static void the_first_call_of_a_function_keeps_dlerror(void)
{
#ifndef __SANITIZE_ADDRESS__ /* whose own lookups may clear it */
    CHECK(!dlopen("libnone.so", RTLD_LAZY));
    CHECK(eaccess("/", F_OK) == 0 && dlerror());
#endif
}

static void a_reused_descriptor_is_the_programs_own(void)
{
    int ends[2], fd = open_device()->cmd_fd;
    char bytes[16] = "";
    OK(pipe(ends));
    EQUAL(dup2(ends[1], fd), fd);
    EQUAL(write(fd, "not a command", 14), 14);
    EQUAL(read(ends[0], bytes, sizeof bytes), 14);
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void closing_leaves_no_descriptor(void)
{
    rdma_destroy_event_channel(rdma_create_event_channel());
    int before = count_descriptors();
    for (int i = 0; i < 20; i++) {
        struct ibv_context *context = open_device();
        OK(ibv_destroy_comp_channel(ibv_create_comp_channel(context)));
        rdma_destroy_event_channel(rdma_create_event_channel());
        OK(ibv_close_device(context));
    }
    EQUAL(count_descriptors(), before);
}

/* The caller acknowledges it. */
static struct rdma_cm_event *next_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type)
{
    struct rdma_cm_event *event;
    OK(rdma_get_cm_event(channel, &event));
    EQUAL(event->event, type);
    return event;
}

static struct rdma_cm_id *new_id(struct rdma_event_channel *channel)
{
    struct rdma_cm_id *id;
    OK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
    return id;
}

static struct rdma_cm_id *listen_anywhere(struct rdma_event_channel *channel)
{
    struct rdma_cm_id *id = new_id(channel);
    OK(rdma_bind_addr(id, (struct sockaddr *)&(struct sockaddr_in){.sin_family = AF_INET}));
    OK(rdma_listen(id, 4));
    CHECK(!id->verbs && rdma_get_src_port(id));
    return id;
}

static void add_qp(struct rdma_cm_id *id)
{
    OK(rdma_create_qp(id, NULL, &(struct ibv_qp_init_attr){.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC}));
}

static struct rdma_cm_id *dial(struct rdma_event_channel *channel, int port)
{
    struct rdma_cm_id *id = new_id(channel);
    struct sockaddr_in address = own_address(port);
    OK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 5000));
    rdma_ack_cm_event(next_event(channel, RDMA_CM_EVENT_ADDR_RESOLVED));
    OK(rdma_resolve_route(id, 5000));
    rdma_ack_cm_event(next_event(channel, RDMA_CM_EVENT_ROUTE_RESOLVED));
    add_qp(id);
    OK(rdma_connect(id, &(struct rdma_conn_param){"hello", 6, .responder_resources = 2, .initiator_depth = 3, .retry_count = 5, .rnr_retry_count = 4}));
    return id;
}

static void a_request_has_its_parameters_and_a_reject_its_reason(void)
{
    struct rdma_event_channel *server = rdma_create_event_channel(), *client = rdma_create_event_channel();
    struct rdma_cm_id *listener = listen_anywhere(server), *id = dial(client, ntohs(rdma_get_src_port(listener)));
    struct rdma_cm_event *request = next_event(server, RDMA_CM_EVENT_CONNECT_REQUEST);
    struct rdma_conn_param *got = &request->param.conn;
    CHECK(request->listen_id == listener && request->id->verbs && rdma_get_dst_port(request->id) == rdma_get_src_port(id));
    CHECK(got->private_data_len == 56 && !strcmp(got->private_data, "hello") && got->qp_num == id->qp->qp_num);
    CHECK(got->responder_resources == 3 && got->initiator_depth == 2 && got->retry_count == 5 && got->rnr_retry_count == 4 && !got->srq);
    OK(rdma_reject(request->id, "no", 3));
    struct rdma_cm_event *refusal = next_event(client, RDMA_CM_EVENT_REJECTED);
    CHECK(refusal->status == 28 && !strcmp(refusal->param.conn.private_data, "no"));
    FAILS(rdma_bind_addr(new_id(client), rdma_get_local_addr(listener)), EADDRNOTAVAIL);
    FAILS(rdma_resolve_route(id, 1), EINVAL);
}

static void an_id_migrates_with_its_events(void)
{
    struct rdma_event_channel *from = rdma_create_event_channel(), *to = rdma_create_event_channel();
    struct rdma_cm_id *id = new_id(from), *doomed = new_id(from);
    struct sockaddr_in address = own_address(1);
    OK(rdma_resolve_addr(id, NULL, (struct sockaddr *)&address, 5000));
    CHECK(is_readable(from->fd, 10000));
    OK(rdma_migrate_id(id, to));
    CHECK(!is_readable(from->fd, 0) && is_readable(to->fd, 0));
    rdma_ack_cm_event(next_event(to, RDMA_CM_EVENT_ADDR_RESOLVED));
    CHECK(!is_readable(to->fd, 0));
    id->channel = from;
    FAILS(rdma_listen(id, 1), EINVAL);

    OK(rdma_resolve_addr(doomed, NULL, (struct sockaddr *)&address, 5000));
    CHECK(is_readable(from->fd, 10000));
    OK(rdma_destroy_id(doomed));
    OK(fcntl(from->fd, F_SETFL, O_NONBLOCK));
    CHECK(!is_readable(from->fd, 0));
    FAILS(rdma_get_cm_event(from, &(struct rdma_cm_event *){NULL}), EAGAIN);
}

static void an_event_outlasts_a_want_of_descriptors(void)
{
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct sockaddr_in address = own_address(1);
    struct rlimit limit;
    OK(rdma_resolve_addr(new_id(channel), NULL, (struct sockaddr *)&address, 5000));
    OK(getrlimit(RLIMIT_NOFILE, &limit) || setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max}));
    FAILS(rdma_get_cm_event(channel, &(struct rdma_cm_event *){NULL}), EMFILE);
    OK(setrlimit(RLIMIT_NOFILE, &limit));
    next_event(channel, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void a_jvm_that_is_short_of_descriptors_serves_what_is_open(void)
{
    struct pair p = rc_pair();
    pid_t jvm = atoi(getenv("JRXE_PID"));
    struct rlimit old;
    OK(prlimit(jvm, RLIMIT_NOFILE, NULL, &old));
    OK(prlimit(jvm, RLIMIT_NOFILE, &(struct rlimit){256, old.rlim_max}, NULL));
    while (ibv_create_comp_channel(p.context))
        continue;
    int error = errno;
    struct ibv_pd *pd = ibv_alloc_pd(p.context);
    OK(prlimit(jvm, RLIMIT_NOFILE, &old, NULL));
    EQUAL(error, ENFILE);
    EQUAL(pd && ibv_create_comp_channel(p.context), true);
}

static void a_request_has_no_events_before_its_accept(void)
{
    struct rdma_event_channel *server = rdma_create_event_channel(), *client = rdma_create_event_channel();
    int port = ntohs(rdma_get_src_port(listen_anywhere(server)));
    struct rdma_cm_id *impatient = dial(client, port);
    next_event(server, RDMA_CM_EVENT_CONNECT_REQUEST);
    rdma_destroy_qp(impatient);
    OK(rdma_destroy_id(impatient));
    dial(client, 1); /* its refusal follows the first client's */
    next_event(client, RDMA_CM_EVENT_REJECTED);
    CHECK(!is_readable(server->fd, 0));
}

static void *wait_for_event(void *channel)
{
    static struct rdma_cm_event *event;
    rdma_get_cm_event(channel, &event);
    return NULL;
}

static void a_wait_for_an_event_can_be_cancelled(void)
{
    pthread_t thread;
    void *result;
    OK(pthread_create(&thread, NULL, wait_for_event, rdma_create_event_channel()));
    OK(pthread_cancel(thread));
    OK(pthread_join(thread, &result));
    CHECK(result == PTHREAD_CANCELED);
}

static void a_killed_server_disconnects_and_frees_its_port(void)
{
    int ports[2];
    uint16_t port;
    OK(pipe(ports));
    pid_t server = fork();
    struct rdma_event_channel *channel = rdma_create_event_channel();
    if (server == 0) {
        port = ntohs(rdma_get_src_port(listen_anywhere(channel)));
        EQUAL(write(ports[1], &port, sizeof port), sizeof port);
        struct rdma_cm_id *id = next_event(channel, RDMA_CM_EVENT_CONNECT_REQUEST)->id;
        add_qp(id);
        OK(rdma_accept(id, NULL));
        next_event(channel, RDMA_CM_EVENT_ESTABLISHED);
        raise(SIGKILL);
    }
    EQUAL(read(ports[0], &port, sizeof port), sizeof port);
    dial(channel, port);
    rdma_ack_cm_event(next_event(channel, RDMA_CM_EVENT_ESTABLISHED));
    rdma_ack_cm_event(next_event(channel, RDMA_CM_EVENT_DISCONNECTED));
    waitpid(server, NULL, 0);
    struct sockaddr_in address = own_address(port);
    OK(rdma_bind_addr(new_id(channel), (struct sockaddr *)&address));
    FAILS(rdma_bind_addr(new_id(channel), (struct sockaddr *)&address), EADDRINUSE);
}

#define BOTH(name) {#name, name, true}
#define OURS(name) {#name, name, false}

static const struct { const char *name; void (*run)(void); bool on_linux; } CASES[] = {
    BOTH(what_is_in_use_is_busy),
    BOTH(bad_arguments_get_their_errno),
    BOTH(handles_and_keys_belong_to_their_context),
    BOTH(every_size_arrives_whole),
    BOTH(equal_addresses_and_chosen_iovas),
    BOTH(a_datagram_has_its_header_and_sender),
    BOTH(a_slot_is_taken_until_its_request_ends),
    BOTH(a_deep_queue_keeps_its_order),
    OURS(a_bad_key_fails_in_its_turn),
    OURS(work_is_flushed_in_err_and_forgotten_in_reset),
    OURS(sqd_holds_sends_back),
    BOTH(an_arming_gives_one_event),
    BOTH(a_destroy_takes_back_unread_events),
    BOTH(a_cq_overruns_unless_it_is_resized),
    BOTH(an_srq_grows_and_tells_of_its_limit),
    BOTH(a_failed_qp_of_an_srq_has_its_last_event),
    BOTH(a_bound_window_holds_its_region),
    OURS(a_forked_child_has_verbs_and_memory_of_its_own),
    BOTH(unmapped_memory_is_not_written),
    BOTH(freed_memory_is_not_written),
    BOTH(detached_memory_is_not_written),
    BOTH(another_threads_mremap_spares_a_new_region),
    OURS(a_cancelled_thread_leaves_the_doorbell_working),
    BOTH(the_main_thread_may_end_first),
    BOTH(the_first_call_of_a_function_keeps_dlerror),
    BOTH(a_reused_descriptor_is_the_programs_own),
    BOTH(closing_leaves_no_descriptor),
    BOTH(a_request_has_its_parameters_and_a_reject_its_reason),
    BOTH(an_id_migrates_with_its_events),
    OURS(an_event_outlasts_a_want_of_descriptors),
    OURS(a_jvm_that_is_short_of_descriptors_serves_what_is_open),
    BOTH(a_request_has_no_events_before_its_accept),
    BOTH(a_wait_for_an_event_can_be_cancelled),
    BOTH(a_killed_server_disconnects_and_frees_its_port),
};

int main(int count, char **arguments)
{
    bool on_linux = count > 1 && !strcmp(arguments[1], "linux");
    int failures = 0;
    setlinebuf(stdout);
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (on_linux && !CASES[i].on_linux)
            continue;
        int status;
        if (fork() == 0) {
            alarm(30);
            CASES[i].run();
            _exit(0);
        }
        wait(&status);
        printf("%s %s\n", status ? "FAILED" : "passed", CASES[i].name);
        failures += status != 0;
    }
    return failures;
}
