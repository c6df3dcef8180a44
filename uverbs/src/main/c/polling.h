/*
 * Where libibverbs keeps the calls that poll. Programs have these places compiled in, so they cannot move.
 * A test compares them with verbs.h, which the build therefore does not need.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

struct cq {
    struct context *context;
};

struct context {
    void *earlier[12];
    int (*poll_cq)(struct cq *cq, int room, void *completions);
    void *later[20];
    int cmd_fd;
};

struct extended_cq {
    struct context *context;
    void *pointers[2];
    uint32_t words[2];
    pthread_mutex_t mutex;
    pthread_cond_t condition;
    uint32_t more_words[4];
    uint64_t wr_id;
    int (*start_poll)(struct extended_cq *cq, void *attributes);
};

struct extended_context {
    struct extended_cq *(*create_cq_ex)(struct context *context, void *attributes);
    void *later[14];
    struct context context;
};
