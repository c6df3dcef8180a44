// What a packet costs when so many connected sockets share its port, as a listener's flows do.
// Usage: udp_lookup     It sends only on loopback, and prints the nanoseconds for a send and its receive.
#include <arpa/inet.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { ROUNDS = 41, PACKETS = 1000 };

static struct sockaddr_in address_of(int fd) {
    struct sockaddr_in at;
    socklen_t length = sizeof at;
    if (getsockname(fd, (struct sockaddr *)&at, &length)) err(1, "getsockname");
    return at;
}

static int bound(in_port_t port) {
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_port = port, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_DGRAM, 0), on = 1;
    if (fd < 0 || (port && setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on)) || bind(fd, (struct sockaddr *)&at, sizeof at))
        err(1, "bind");
    return fd;
}

static void join(int fd, struct sockaddr_in peer) {
    if (connect(fd, (struct sockaddr *)&peer, sizeof peer)) err(1, "connect");
}

struct flow { int client, server; };

// One flow to this port, and so many others beside it, which stay idle.
static struct flow open_flows(int port, int others) {
    struct flow busy = {bound(0), bound(htons(port))};
    join(busy.client, address_of(busy.server));
    join(busy.server, address_of(busy.client));
    for (int i = 0; i < others; i++) {
        struct sockaddr_in peer = address_of(busy.client);
        peer.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1 + i);
        join(bound(htons(port)), peer);
    }
    return busy;
}

static double nanoseconds(struct flow flow) {
    char packet[80] = {0};
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < PACKETS; i++)
        if (send(flow.client, packet, sizeof packet, 0) < 0 || recv(flow.server, packet, sizeof packet, 0) < 0) err(1, "send or recv");
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / PACKETS;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    struct rlimit files = {4096, 4096};
    if (setrlimit(RLIMIT_NOFILE, &files)) err(1, "setrlimit");
    struct flow alone = open_flows(20000, 0);
    // Neighbouring ports never share a slot of the kernel's hash table.
    for (int sockets = 16, port = 20001; sockets <= 1024; sockets *= 2, port++) {
        struct flow crowded = open_flows(port, sockets - 1);
        double ratios[ROUNDS], ns = 0;
        for (int round = 0; round < ROUNDS; round++) {
            ns = nanoseconds(crowded);
            ratios[round] = ns / nanoseconds(alone);
        }
        qsort(ratios, ROUNDS, sizeof *ratios, ascending);
        printf("%4d sockets: %6.0f ns, %.2f times a lone socket's\n", sockets, ns, ratios[ROUNDS / 2]);
    }
}
