/* A program that spins on an empty CQ would keep the JVM, which is to fill it, from a processor. So such a poll yields. */
#include "shim.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "polling.h"

enum { YIELDS_FOR_EACH_LOOK = 256 };

/* The provider's own, which are the same for every context and queue. */
static __typeof__(((struct context *)0)->poll_cq) poll_cq;
static __typeof__(((struct extended_context *)0)->create_cq_ex) create_cq_ex;
static __typeof__(((struct extended_cq *)0)->start_poll) start_poll;

#define REPLACE(slot, saved, ours) (__atomic_store_n(&saved, slot, __ATOMIC_RELAXED), slot = ours)

/* Returns false if the JVM has gone, which it looks for now and then. Nothing else would end such a spin. */
static bool yield_to_jvm(const struct context *context)
{
    static __thread unsigned yields;
    sched_yield();
    const struct file *file = ++yields % YIELDS_FOR_EACH_LOOK ? NULL : file_of(context->cmd_fd);
    struct pollfd connection = {.fd = file ? file->connection : -1};
    /* Not through glibc, whose poll may be cancelled. */
    return !file || syscall(SYS_ppoll, &connection, 1, &(struct timespec){0}, NULL, 0) != 1;
}

static int yielding_poll_cq(struct cq *cq, int room, void *completions)
{
    int found = __atomic_load_n(&poll_cq, __ATOMIC_RELAXED)(cq, room, completions);
    return found || yield_to_jvm(cq->context) ? found : fail(EIO);
}

static int yielding_start_poll(struct extended_cq *cq, void *attributes)
{
    int error = __atomic_load_n(&start_poll, __ATOMIC_RELAXED)(cq, attributes);
    return error != ENOENT || yield_to_jvm(cq->context) ? error : EIO;
}

static struct extended_cq *create_yielding_cq(struct context *context, void *attributes)
{
    struct extended_cq *cq = __atomic_load_n(&create_cq_ex, __ATOMIC_RELAXED)(context, attributes);
    if (cq)
        REPLACE(cq->start_poll, start_poll, yielding_start_poll);
    return cq;
}

EXPORT struct context *ibv_open_device(void *device);
EXPORT struct context *ibv_open_device(void *device)
{
    /* Not the next in the global scope: an interpreter loads the library privately. */
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(ibv_open_device) *next = dlsym(library ?: RTLD_NEXT, "ibv_open_device");
    struct context *context = next ? next(device) : (errno = ENOSYS, NULL);
    if (context) {
        struct extended_context *extended = (void *)((char *)context - offsetof(struct extended_context, context));
        REPLACE(context->poll_cq, poll_cq, yielding_poll_cq);
        REPLACE(extended->create_cq_ex, create_cq_ex, create_yielding_cq);
    }
    return context;
}
