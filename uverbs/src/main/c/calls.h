/* What the preloaded library and the JVM say to each other. Layout.java has the same, and a test compares the two. */
#pragma once

#include <stdint.h>

enum jrxe_kind {
    JRXE_OPEN_VERBS,  /* with a memfd for the doorbells and rings, and an eventfd */
    JRXE_OPEN_CM,     /* with the far end of a pipe */
    JRXE_OPEN_EVENTS, /* likewise */
    JRXE_OPEN_MEMORY, /* with /proc/self/mem */
    JRXE_WRITE,       /* with what the program wrote */
    JRXE_UNMAP,       /* with a jrxe_range */
};

/* Its bytes follow, and then its descriptors. */
struct jrxe_call {
    uint32_t kind;
    uint32_t length;
    /* A second file that the command needs: its token, or else the errno, and its number in this process. */
    uint64_t other_token;
    int32_t other_errno;
    int32_t other_fd;
    /* How many regions the process had asked for. An unmap may be told of late, and spares those that came after it. */
    uint64_t registrations;
};

/* Its bytes follow, and are to be stored at the address. An open has the file's token there. */
struct jrxe_reply {
    int32_t error;
    uint32_t length;
    uint64_t address;
};

struct jrxe_range {
    uint64_t start;
    uint64_t length;
};

enum { JRXE_HANDLES = 1 << 18 };

enum jrxe_state {
    JRXE_TAKES_SENDS = 1,
    JRXE_IS_CQ = 2,
    JRXE_ARMED_SOLICITED = 4,
    JRXE_ARMED = 8,
};

/* The start of a context's memfd. Through it, posting and arming need no answer. */
struct jrxe_doorbells {
    uint32_t signalled; /* the eventfd has been written, and the JVM has yet to look */
    uint8_t padding[60];
    uint64_t rung[JRXE_HANDLES / 64];
    uint32_t states[JRXE_HANDLES];
};
