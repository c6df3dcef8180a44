/* A write to one of our files is a command. The JVM carries it out; here is only what needs this process. */
#include "shim.h"

#include <netinet/in.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_COMMAND = 1024, MAX_OPTION = 8 };

/* Copies the body that follows a header, if the program wrote that much. */
#define BODY(body, header_size) (request->header.length >= (header_size) + sizeof body && \
                                 memcpy(&body, (const char *)request->bytes + (header_size), sizeof body))

static void name_other(struct request *request, int fd)
{
    const struct file *other = file_of(fd);
    request->header.other_fd = fd;
    request->header.other_token = other ? other->token : 0;
    request->header.other_errno = other ? 0 : EBADF;
}

/* For a result of ours, which is a descriptor or -1. */
static void name_result(struct request *request, int fd)
{
    if (fd >= 0)
        name_other(request, fd);
    else
        request->header.other_errno = errno;
}

static int submit(const struct file *file, const struct request *request)
{
    return is_connected(file) ? call(file->connection, request, NULL) : EIO;
}

static bool has_state(const struct file *file, uint32_t handle, enum jrxe_state state)
{
    return handle < JRXE_HANDLES && __atomic_load_n(&file->doorbells->states[handle], __ATOMIC_ACQUIRE) & state;
}

static int ring(const struct file *file, uint32_t handle)
{
    __atomic_fetch_or(&file->doorbells->rung[handle / 64], 1ULL << handle % 64, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&file->doorbells->signalled, 1, __ATOMIC_SEQ_CST))
        return 0;
    /* Not through glibc, whose write may be cancelled. */
    if (is_connected(file) && syscall(SYS_write, file->eventfd, &(uint64_t){1}, sizeof(uint64_t)) > 0)
        return 0;
    __atomic_store_n(&file->doorbells->signalled, 0, __ATOMIC_SEQ_CST);
    return EIO;
}

static int arm(const struct file *file, uint32_t handle, bool solicited)
{
    __atomic_fetch_or(&file->doorbells->states[handle], solicited ? JRXE_ARMED_SOLICITED : JRXE_ARMED, __ATOMIC_SEQ_CST);
    __atomic_thread_fence(__ATOMIC_SEQ_CST); /* the poll that follows must not overtake it */
    return 0;
}

static int submit_with_event_file(const struct file *file, struct request *request)
{
    int events = open_file(JRXE_OPEN_EVENTS, 0);
    name_result(request, events);
    int error = submit(file, request);
    if (error && events >= 0)
        close(events);
    return error;
}

static int verbs_command(const struct file *file, struct request *request, uint32_t command)
{
    const size_t header = sizeof(struct ib_uverbs_cmd_hdr);
    const uint32_t writes = IB_UVERBS_ACCESS_LOCAL_WRITE | IB_UVERBS_ACCESS_MW_BIND;
    struct ib_uverbs_post_send post;
    struct ib_uverbs_req_notify_cq notify;
    struct ib_uverbs_create_cq cq;
    struct ib_uverbs_ex_create_cq ex_cq;
    struct ib_uverbs_reg_mr mr;

    switch (command) {
    case IB_USER_VERBS_CMD_POST_SEND:
        if (BODY(post, header) && !post.wr_count && has_state(file, post.qp_handle, JRXE_TAKES_SENDS))
            return ring(file, post.qp_handle);
        break;
    case IB_USER_VERBS_CMD_REQ_NOTIFY_CQ:
        if (BODY(notify, header) && has_state(file, notify.cq_handle, JRXE_IS_CQ))
            return arm(file, notify.cq_handle, notify.solicited_only);
        break;
    case IB_USER_VERBS_CMD_GET_CONTEXT:
    case IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL:
        return submit_with_event_file(file, request);
    case IB_USER_VERBS_CMD_CREATE_CQ:
        if (BODY(cq, header))
            name_other(request, cq.comp_channel);
        break;
    case IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_CREATE_CQ:
        if (BODY(ex_cq, header + sizeof(struct ib_uverbs_ex_cmd_hdr)))
            name_other(request, ex_cq.comp_channel);
        break;
    case IB_USER_VERBS_CMD_REG_MR:
        request->header.registrations = count_registration();
        if (BODY(mr, header))
            name_result(request, populate(mr.start, mr.length, mr.access_flags & writes) ?: open_memory());
        break;
    }
    return submit(file, request);
}

/* The pipe holds a byte while events wait. Reading that blocks, restarts and is cancelled as the kernel's wait would be. */
static int get_event(int fd, struct file file, const struct request *request)
{
    int error;
    do {
        char byte;
        ssize_t got = read(fd, &byte, 1);
        if (got < 0)
            return errno;
        error = got ? submit(&file, request) : EIO;
    } while (error == EAGAIN);
    if (error == EMFILE || error == ENFILE) /* the call never left, so ask for the byte again */
        send(file.connection, "", 1, MSG_NOSIGNAL);

    /* On Linux, a close by another thread does not end the wait, and rping counts on that. */
    const struct file *now = file_of(fd);
    if (error == EIO && (!now || now->token != file.token))
        error = pause() ? errno : EIO;
    return error;
}

static int cm_command(int fd, const struct file *file, struct request *request, uint32_t command)
{
    const size_t header = sizeof(struct rdma_ucm_cmd_hdr);
    struct rdma_ucm_migrate_id migrate;
    struct rdma_ucm_set_option option;

    if (command == RDMA_USER_CM_CMD_GET_EVENT)
        return get_event(fd, *file, request);
    if (command == RDMA_USER_CM_CMD_MIGRATE_ID && BODY(migrate, header))
        name_other(request, migrate.fd);
    if (command == RDMA_USER_CM_CMD_SET_OPTION && BODY(option, header) && option.optlen <= MAX_OPTION) {
        request->more = (void *)(uintptr_t)option.optval;
        request->more_length = option.optlen;
        request->header.length += option.optlen;
    }
    return submit(file, request);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length)
{
    const struct file *file = file_of(fd);
    if (!file)
        return NEXT(write)(fd, bytes, length);

    uint32_t command;
    if (length < 2 * sizeof command || length > MAX_COMMAND)
        return fail(EINVAL);
    memcpy(&command, bytes, sizeof command);
    struct request request = {.header = {.kind = JRXE_WRITE, .length = length}, .bytes = bytes};
    int error = file->kind == JRXE_OPEN_VERBS ? verbs_command(file, &request, command)
              : file->kind == JRXE_OPEN_CM    ? cm_command(fd, file, &request, command)
                                              : EINVAL;
    return error ? fail(error) : (ssize_t)length;
}
