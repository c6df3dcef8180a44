/* A program that spins on an empty CQ would keep the JVM, which is to fill it, from a processor. So such a poll yields. */
#include "shim.h"

#include <sched.h>

#include "polling.h"

/* The provider's own, which are the same for every context and queue. */
static __typeof__(((struct context *)0)->poll_cq) poll_cq;
static __typeof__(((struct extended_context *)0)->create_cq_ex) create_cq_ex;
static __typeof__(((struct extended_cq *)0)->start_poll) start_poll;

#define REPLACE(slot, saved, ours) (__atomic_store_n(&saved, slot, __ATOMIC_RELAXED), slot = ours)

static int yielding_poll_cq(void *cq, int room, void *completions)
{
    int found = __atomic_load_n(&poll_cq, __ATOMIC_RELAXED)(cq, room, completions);
    if (found == 0)
        sched_yield();
    return found;
}

static int yielding_start_poll(struct extended_cq *cq, void *attributes)
{
    int error = __atomic_load_n(&start_poll, __ATOMIC_RELAXED)(cq, attributes);
    if (error == ENOENT)
        sched_yield();
    return error;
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
