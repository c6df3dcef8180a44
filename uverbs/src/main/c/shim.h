/*
 * The library that "jrxe run" preloads. It stands in for the system calls by which libibverbs and librdmacm reach the
 * kernel, and hands them to the JVM. It takes no lock, so a program may fork or be cancelled at any moment.
 */
#pragma once

#undef _FORTIFY_SOURCE /* whose inline wrappers have the names that we define */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#define _GNU_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "calls.h"

#define EXPORT __attribute__((visibility("default")))

/* The function that ours of this name hides. All are looked up as the library starts, or sooner if they are needed. */
struct next {
    const char *name;
    void *function;
};
void *look_up(struct next *next);
#define NEXT(name)                                                                     \
    ({                                                                                 \
        static struct next entry __attribute__((section("jrxe_next"))) = {#name, NULL}; \
        (__typeof__(name) *)(entry.function ?: look_up(&entry));                       \
    })

struct inode {
    dev_t device;
    ino_t number;
};

/* What stands behind one of the program's descriptors. */
struct file {
    bool open;
    enum jrxe_kind kind;
    pid_t opener;
    struct inode inode;
    /* To the JVM, which releases the file when the last process has closed this. */
    int connection;
    struct inode connection_inode;
    uint64_t token;
    /* Of a context. */
    int eventfd;
    struct jrxe_doorbells *doorbells;
};

static inline int fail(int error)
{
    errno = error;
    return -1;
}

/* files.c */
int open_file(enum jrxe_kind kind, int flags);
struct file *file_of(int fd);
bool is_connected(const struct file *file);

/* call.c */
struct request {
    struct jrxe_call header;
    const void *bytes;
    /* What the command points to. The header's length counts it too. */
    const void *more;
    size_t more_length;
    int fds[2];
    int fd_count;
};
int call(int connection, const struct request *request, uint64_t *token);

/* memory.c */
uint64_t count_registration(void);
int open_memory(void);
int populate(uint64_t start, uint64_t length, bool writable);

/* start.c */
const char *run_folder(void);
