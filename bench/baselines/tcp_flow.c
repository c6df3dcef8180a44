/*
 * One bulk TCP flow with a chosen congestion control, and the kernel's defaults otherwise.
 *
 *   tcp_flow has ALGORITHM               Prints yes or no.
 *   tcp_flow receive ADDRESS PORT        Takes one connection. Answers each line of its input with
 *                                        "received NANOSECONDS BYTES", and ends with its input.
 *   tcp_flow send ADDRESS PORT ALGORITHM Sends until its input ends.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char buf[1 << 20];

static int use_algorithm(int fd, const char *name) {
    return setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, strlen(name));
}

/* Waits for the socket, and returns 1, or for standard input, and returns 0. */
static int await_socket(int fd, short events) {
    struct pollfd fds[2] = {{0, POLLIN, 0}, {fd, events, 0}};
    if (poll(fds, 2, -1) < 0) err(1, "poll");
    return !fds[0].revents;
}

static void receive_flow(int listener, const struct sockaddr_in *address) {
    if (bind(listener, address, sizeof *address) || listen(listener, 1)) err(1, "listen");
    int fd = -1;
    for (long long bytes = 0;;) {
        if (!await_socket(fd < 0 ? listener : fd, POLLIN)) {
            if (read(0, buf, sizeof buf) <= 0) return;
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            printf("received %lld %lld\n", now.tv_sec * 1000000000LL + now.tv_nsec, bytes);
            fflush(stdout);
        } else if (fd < 0) {
            if ((fd = accept(listener, NULL, NULL)) < 0) err(1, "accept");
        } else {
            ssize_t length = read(fd, buf, sizeof buf);
            if (length <= 0) errx(1, "the sender has gone");
            bytes += length;
        }
    }
}

static void send_flow(int fd, const struct sockaddr_in *address, const char *algorithm) {
    if (use_algorithm(fd, algorithm)) err(1, "%s", algorithm);
    if (connect(fd, address, sizeof *address)) err(1, "connect");
    puts("connected");
    fflush(stdout);
    while (await_socket(fd, POLLOUT))
        if (send(fd, buf, sizeof buf, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 && errno != EAGAIN) err(1, "send");
}

int main(int argc, char **argv) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0) err(1, "socket");
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(argc > 3 ? atoi(argv[3]) : 0)};
    if (argc > 3 && inet_pton(AF_INET, argv[2], &address.sin_addr) != 1) errx(2, "not an IPv4 address: %s", argv[2]);

    if (argc == 3 && !strcmp(argv[1], "has")) puts(use_algorithm(fd, argv[2]) ? "no" : "yes");
    else if (argc == 4 && !strcmp(argv[1], "receive")) receive_flow(fd, &address);
    else if (argc == 5 && !strcmp(argv[1], "send")) send_flow(fd, &address, argv[4]);
    else errx(2, "see the comment at the top of tcp_flow.c");
}
