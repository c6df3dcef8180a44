/* The JVM reaches registered memory by its address, so it must hear when an address gets another meaning. */
#include "shim.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

enum { POPULATE_READ = 22, POPULATE_WRITE = 23 }; /* of madvise, from Linux 5.14 */

/* Since this process, or its parent, first registered memory. */
static int memory_fd = -1;
static bool glibc_allocates;
static uint64_t registrations;

static const struct file *own_memory(int fd)
{
    const struct file *file = file_of(fd);
    return file && file->kind == JRXE_OPEN_MEMORY && file->opener == getpid() && is_connected(file) ? file : NULL;
}

uint64_t count_registration(void)
{
    return __atomic_add_fetch(&registrations, 1, __ATOMIC_SEQ_CST);
}

static uint64_t registered_so_far(void)
{
    return __atomic_load_n(&registrations, __ATOMIC_SEQ_CST);
}

int open_memory(void)
{
    int known = __atomic_load_n(&memory_fd, __ATOMIC_ACQUIRE);
    if (own_memory(known))
        return known;
    void *glibc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    __atomic_store_n(&glibc_allocates, glibc && dlsym(glibc, "free") == dlsym(RTLD_NEXT, "free"), __ATOMIC_RELAXED);
    int fd = open_file(JRXE_OPEN_MEMORY, 0);
    if (fd < 0 || __atomic_compare_exchange_n(&memory_fd, &known, fd, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return fd;
    close(fd); /* another thread was quicker */
    return known;
}

/* Fails where pinning would. A kernel that refuses the advice even for our stack can tell only of holes. */
int populate(uint64_t start, uint64_t length, bool writable)
{
    uint64_t page = getpagesize();
    int advice = writable ? POPULATE_WRITE : POPULATE_READ;
    void *pages = (void *)(uintptr_t)(start & -page), *stack = (void *)((uintptr_t)&advice & -page);
    length += start % page;
    bool failed = madvise(stack, page, advice) ? msync(pages, length, MS_ASYNC) : madvise(pages, length, advice);
    return failed ? fail(EFAULT) : 0;
}

/* Ends the access of the first so many regions to a range. Like any call, it needs two free descriptors. */
static void revoke_keys(const void *start, size_t length, uint64_t regions)
{
    const struct file *memory = own_memory(__atomic_load_n(&memory_fd, __ATOMIC_ACQUIRE));
    if (memory && length) {
        int saved = errno;
        struct jrxe_range range = {(uintptr_t)start, length};
        struct jrxe_call header = {.kind = JRXE_UNMAP, .length = sizeof range, .registrations = regions};
        call(memory->connection, &(struct request){.header = header, .bytes = &range}, NULL);
        errno = saved;
    }
}

static size_t whole_pages(size_t length)
{
    return (length + getpagesize() - 1) & -(size_t)getpagesize();
}

static void revoke_pages(const void *start, size_t length)
{
    if ((uintptr_t)start % getpagesize() == 0) /* or else the kernel will refuse */
        revoke_keys(start, whole_pages(length), registered_so_far());
}

EXPORT int munmap(void *start, size_t length)
{
    revoke_pages(start, length);
    return NEXT(munmap)(start, length);
}

#define MMAP(name, offset_type)                                                                     \
    EXPORT void *name(void *start, size_t length, int rights, int flags, int fd, offset_type offset) \
    {                                                                                               \
        if (flags & MAP_FIXED)                                                                      \
            revoke_pages(start, length);                                                            \
        return NEXT(name)(start, length, rights, flags, fd, offset);                                \
    }

MMAP(mmap, off_t)
MMAP(mmap64, off64_t)

EXPORT int shmdt(const void *start)
{
    FILE *mappings = registered_so_far() ? fopen("/proc/thread-self/maps", "re") : NULL;
    for (char *from, *to; mappings && fscanf(mappings, "%p-%p%*[^\n]", (void **)&from, (void **)&to) == 2;)
        if (from == start)
            revoke_pages(from, to - from);
    if (mappings)
        fclose(mappings);
    return NEXT(shmdt)(start);
}

/* Only afterwards is it known whether a mapping has moved. By then another thread may have the address. */
static void revoke_left(char *start, size_t length, const void *new_start, size_t new_length, uint64_t regions)
{
    if (new_start != start)
        revoke_keys(start, length, regions);
    else if (new_length < length)
        revoke_keys(start + new_length, length - new_length, regions);
}

EXPORT void *mremap(void *start, size_t length, size_t new_length, int flags, ...)
{
    void *target = NULL;
    if (flags & ~MREMAP_MAYMOVE) {
        va_list rest;
        va_start(rest, flags);
        target = va_arg(rest, void *);
        va_end(rest);
    }
    if (flags & MREMAP_FIXED)
        revoke_pages(target, new_length);
    uint64_t regions = registered_so_far();
    void *moved = NEXT(mremap)(start, length, new_length, flags, target);
    if (moved != MAP_FAILED)
        revoke_left(start, whole_pages(length), moved, whole_pages(new_length), regions);
    return moved;
}

/* glibc's allocator unmaps by calls of its own, where others use those above. */
static bool watches_allocator(const void *block)
{
    return block && __atomic_load_n(&glibc_allocates, __ATOMIC_RELAXED);
}

/* The length of a block that has a mapping to itself, as a bit in the word before it says; or else 0. */
static size_t mapped_length(void *block)
{
    return ((const size_t *)block)[-1] & 2 ? malloc_usable_size(block) : 0;
}

static void revoke_trimmed(char *old_break, uint64_t regions)
{
    char *new_break = sbrk(0);
    if (new_break < old_break)
        revoke_keys(new_break, old_break - new_break, regions);
}

EXPORT void free(void *block)
{
    /* The first lookup may itself free something, which then leaks. */
    static __thread volatile bool looking_up __attribute__((tls_model("initial-exec")));
    if (looking_up)
        return;
    looking_up = true;
    void (*next)(void *) = NEXT(free);
    looking_up = false;

    if (!watches_allocator(block))
        return next(block);
    uint64_t regions = registered_so_far();
    size_t mapped = mapped_length(block);
    if (mapped)
        revoke_keys(block, mapped, regions);
    char *old_break = sbrk(0);
    next(block);
    revoke_trimmed(old_break, regions);
}

EXPORT void *realloc(void *block, size_t length)
{
    if (!watches_allocator(block))
        return NEXT(realloc)(block, length);
    uint64_t regions = registered_so_far();
    size_t mapped = mapped_length(block);
    char *old_break = sbrk(0);
    void *moved = NEXT(realloc)(block, length);
    if (mapped && (moved || !length))
        revoke_left(block, mapped, moved, length, regions);
    revoke_trimmed(old_break, regions);
    return moved;
}
