/*
 * What udp_floor.c and roce_model.c share: two processes on 127.0.0.1 and
 * 127.0.0.2, each on its own CPU, and the timing of a ping-pong and of a stream.
 * Sockets are unconnected and set DF.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/udp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { OVERHEAD = 16 /* BTH + ICRC */, SMALL = 64 + OVERHEAD, ACK = 20,
       MAX_UDP = 65507, MAX_BATCH = 64, MAX_MESSAGE = 1 << 20, MAX_SAMPLES = 1 << 20 };
static const double WARM_UP = 0.05, MEASURE = 0.3; /* seconds */

static int server, fd, recv_flags = MSG_DONTWAIT;
static struct sockaddr_in peer;

static long check(long result, const char *what) {
    if (result < 0) { perror(what); exit(1); }
    return result;
}

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

static int is(const char *a, const char *b) { return !strcmp(a, b); }

static void set(int s, int level, int name, int value) {
    check(setsockopt(s, level, name, &value, sizeof value), "setsockopt");
}

static int open_socket(const char *ip, struct sockaddr_in *bound) {
    int s = check(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    socklen_t size = sizeof *bound;
    *bound = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(ip)};
    set(s, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
    set(s, SOL_SOCKET, SO_RCVBUF, 4 << 20);
    check(bind(s, (struct sockaddr *)bound, size), "bind");
    check(getsockname(s, (struct sockaddr *)bound, &size), "getsockname");
    return s;
}

/* Moves this process to the nth CPU it may use. */
static void pin(int nth) {
    cpu_set_t cpus;
    check(sched_getaffinity(0, sizeof cpus, &cpus), "sched_getaffinity");
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && nth-- == 0) {
            CPU_ZERO(&cpus);
            CPU_SET(cpu, &cpus);
            check(sched_setaffinity(0, sizeof cpus, &cpus), "sched_setaffinity");
            return;
        }
}

static void put(const void *data, int size) {
    check(sendto(fd, data, size, 0, (struct sockaddr *)&peer, sizeof peer), "sendto");
}

static long get(void *data, int size) {
    struct sockaddr_in from;
    socklen_t from_size = sizeof from;
    long n;
    do n = recvfrom(fd, data, size, recv_flags, (struct sockaddr *)&from, &from_size);
    while (n < 0 && errno == EAGAIN);
    return check(n, "recvfrom");
}

static void use_gso(int segment) {
    set(fd, SOL_UDP, UDP_SEGMENT, segment);
    set(fd, SOL_UDP, UDP_GRO, 1);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static pid_t child;

/* Returns in both processes. The server then runs until the client kills it. */
static void start_pair(void) {
    struct sockaddr_in address[2];
    int sockets[2] = {open_socket("127.0.0.1", &address[0]), open_socket("127.0.0.2", &address[1])};
    child = check(fork(), "fork");
    server = child == 0;
    if (server) prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(5); /* A lost datagram stalls the run: fail rather than hang. */
    fd = sockets[server];
    peer = address[!server];
    pin(server);
}

static void end_pair(void) {
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

/* Prints half the round trip in us: p50 p99. */
static void ping_pong(void (*send_message)(void), void (*await_message)(void)) {
    static double sample[MAX_SAMPLES];
    int n = 0;
    while (server) {
        await_message();
        send_message();
    }
    for (double start = now(), last = start; last - start < WARM_UP + MEASURE && n < MAX_SAMPLES;) {
        send_message();
        await_message();
        double t = now();
        if (t - start > WARM_UP) sample[n++] = (t - last) / 2 * 1e6;
        last = t;
    }
    qsort(sample, n, sizeof *sample, ascending);
    printf("%.2f %.2f\n", sample[n / 2], sample[n * 99L / 100]);
}

/* The stream: a packet's bytes, and the packets of a message, a batch and the window. */
static int payload, wire, packets, batch;
static long window;

static int is_stream(int packet_payload, int message) {
    return packet_payload >= 64 && packet_payload <= 4096 && message >= packet_payload && message <= MAX_MESSAGE;
}

static void plan_stream(int packet_payload, int message, int batched) {
    payload = packet_payload;
    wire = payload + OVERHEAD;
    packets = message / payload;
    batch = batched ? MAX_UDP / wire : 1;
    if (batch > MAX_BATCH) batch = MAX_BATCH;

    /* The window always fits the receive buffer, so nothing is dropped. */
    int room;
    socklen_t size = sizeof room;
    check(getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, &size), "getsockopt");
    window = payload < 1024 ? 256 : (1 << 20) / payload;
    long fits = room * 3L / 4 / (2 * wire + 1024);
    if (window > fits) window = fits;
    if (batch > window / 2) batch = window / 2;
}

/* The packets of the batch that begins with this one. A batch ends with its message. */
static int batch_at(long packet) {
    int left = packets - packet % packets;
    return left < batch ? left : batch;
}

/*
 * Each function moves packets from `done` on, and returns how many; the sender's may not pass `limit`.
 * Prints what the receiver confirmed: payload GB/s, million packets/s.
 */
static void stream(int (*send_some)(long done, long limit), int (*receive_some)(long done)) {
    long done = 0, confirmed = 0, base = -1;
    while (server) {
        done += receive_some(done);
        if (done - confirmed >= window / 4) { confirmed = done; put(&done, sizeof done); }
    }
    for (double start = now();;) {
        if (done + batch_at(done) <= confirmed + window) {
            done += send_some(done, confirmed + window);
            continue;
        }
        get(&confirmed, sizeof confirmed);
        double elapsed = now() - start;
        if (base < 0 && elapsed > WARM_UP) { base = confirmed; start += elapsed; }
        else if (base >= 0 && elapsed > MEASURE) {
            double rate = (confirmed - base) / elapsed;
            printf("%.3f %.3f\n", rate * payload / 1e9, rate / 1e6);
            return;
        }
    }
}
