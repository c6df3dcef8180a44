/*
 * Races resolve, migrate, listen, connect and destroy on rdma_cm from many threads, while others read the events.
 * It writes the commands itself: librdmacm frees an id that is destroyed, and so forbids what the kernel must survive.
 * Usage: id-race STEPS_PER_THREAD SEED
 */
#include "common.h"

#include <rdma/rdma_user_cm.h>

enum { FILES = 3, SLOTS = 12, THREADS = 8, FIRST_PORT = 7600, PORTS = 3, COMMANDS = RDMA_USER_CM_CMD_JOIN_MCAST };

enum { ADDR_RESOLVED = 0, ROUTE_RESOLVED = 2, CONNECT_REQUEST = 4, CONNECT_RESPONSE = 5 };

static int files[FILES], steps;
/* An id's number, and in the high half the file that it was last known to be in. */
static uint64_t slots[SLOTS];
static struct sockaddr_in6 addresses[PORTS], wildcards[PORTS];
static long successes[COMMANDS], requests;

static bool command(int file, int number, const void *body, size_t size, size_t answer_size)
{
    struct { struct rdma_ucm_cmd_hdr header; char body[512]; } message = {{number, size, answer_size}, {0}};
    memcpy(message.body, body, size);
    bool done = write(files[file], &message, sizeof message.header + size) > 0;
    CHECK(done || errno == EINVAL || errno == ENOENT || errno == EAGAIN || errno == EADDRINUSE || errno == EADDRNOTAVAIL);
    __atomic_add_fetch(&successes[number], done, __ATOMIC_RELAXED);
    return done;
}

#define COMMAND(file, name, type, answer_size, ...) \
    command(file, RDMA_USER_CM_CMD_##name, &(struct rdma_ucm_##type){__VA_ARGS__}, sizeof(struct rdma_ucm_##type), answer_size)

static void destroy(uint64_t slot)
{
    uint32_t answer;
    COMMAND(slot >> 32, DESTROY_ID, destroy_id, sizeof answer, .response = (uintptr_t)&answer, .id = slot);
}

static void replace(uint64_t *slot, int file, uint32_t id)
{
    destroy(__atomic_exchange_n(slot, (uint64_t)file << 32 | id, __ATOMIC_RELAXED));
}

/* Takes the id a step further, as its owner would. */
static void read_event(int file, uint64_t *slot)
{
    struct rdma_ucm_event_resp event;
    struct rdma_ucm_conn_param offer = {.qp_num = 2 + random() % 0xfffff0, .valid = 1};
    if (!COMMAND(file, GET_EVENT, get_event, sizeof event, (uintptr_t)&event))
        return;
    if (event.event == ADDR_RESOLVED) {
        COMMAND(file, RESOLVE_ROUTE, resolve_route, 0, event.id, 1000);
    } else if (event.event == ROUTE_RESOLVED) {
        COMMAND(file, CONNECT, connect, 0, .conn_param = offer, .id = event.id);
    } else if (event.event == CONNECT_REQUEST) {
        __atomic_add_fetch(&requests, 1, __ATOMIC_RELAXED);
        COMMAND(file, ACCEPT, accept, 0, .uid = 1, .conn_param = offer, .id = event.id);
        replace(slot, file, event.id);
    } else if (event.event == CONNECT_RESPONSE) {
        COMMAND(file, ACCEPT, accept, 0, .id = event.id);
    }
}

static void *race(void *seed)
{
    unsigned state = (uintptr_t)seed;
    for (int step = 0; step < steps; step++) {
        uint64_t *slot = &slots[rand_r(&state) % SLOTS], seen = __atomic_load_n(slot, __ATOMIC_RELAXED);
        int file = seen >> 32, other = rand_r(&state) % FILES, port = rand_r(&state) % PORTS;
        uint32_t id = seen, answer;
        switch (rand_r(&state) % 12) {
        case 0:
            if (COMMAND(other, CREATE_ID, create_id, sizeof answer, .uid = 1, .response = (uintptr_t)&answer, .ps = RDMA_PS_TCP))
                replace(slot, other, answer);
            break;
        case 1:
            COMMAND(file, RESOLVE_IP, resolve_ip, 0, .dst_addr = addresses[port], .id = id, .timeout_ms = 1000);
            break;
        case 2:
            if (COMMAND(file, BIND_IP, bind_ip, 0, .addr = (other ? addresses : wildcards)[port], .id = id))
                COMMAND(file, LISTEN, listen, 0, id, 2);
            break;
        case 3:
        case 4:
            if (COMMAND(other, MIGRATE_ID, migrate_id, sizeof answer, (uintptr_t)&answer, id, files[file]) &&
                !__atomic_compare_exchange_n(slot, &seen, (uint64_t)other << 32 | id, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
                destroy((uint64_t)other << 32 | id);
            break;
        case 5:
            COMMAND(file, DISCONNECT, disconnect, 0, id);
            break;
        default:
            read_event(other, slot);
        }
    }
    return NULL;
}

int main(int count, char **arguments)
{
    CHECK(count == 3);
    steps = atoi(arguments[1]);
    for (int i = 0; i < FILES; i++)
        CHECK((files[i] = open("/dev/infiniband/rdma_cm", O_RDWR | O_NONBLOCK)) >= 0);
    for (int i = 0; i < PORTS; i++) {
        struct sockaddr_in address = own_address(FIRST_PORT + i);
        memcpy(&addresses[i], &address, sizeof address);
        address.sin_addr.s_addr = INADDR_ANY;
        memcpy(&wildcards[i], &address, sizeof address);
    }
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, race, (void *)(atol(arguments[2]) + i)));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
    printf("resolved %ld, migrated %ld, listened %ld, destroyed %ld, requests %ld\n", successes[RDMA_USER_CM_CMD_RESOLVE_IP],
           successes[RDMA_USER_CM_CMD_MIGRATE_ID], successes[RDMA_USER_CM_CMD_LISTEN], successes[RDMA_USER_CM_CMD_DESTROY_ID], requests);
}
