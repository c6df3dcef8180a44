/* One call to the JVM. Each has a socket pair of its own, so threads and forked children cannot mix their answers. */
#include "shim.h"

#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int send_message(int socket, const struct msghdr *message)
{
    ssize_t sent;
    do
        sent = sendmsg(socket, message, MSG_NOSIGNAL);
    while (sent < 0 && errno == EINTR);
    return sent >= 0 ? 0 : errno == EFAULT ? EFAULT : EIO;
}

static int send_fd(int socket, int fd)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fd)];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct iovec byte = {"", 1};
    return send_message(socket, &(struct msghdr){
        .msg_iov = &byte, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control});
}

static int receive(int socket, void *into, size_t length)
{
    ssize_t got;
    do
        got = recv(socket, into, length, 0);
    while (got < 0 && errno == EINTR);
    return got == (ssize_t)length ? 0 : got > 0 || (got < 0 && errno == EFAULT) ? EFAULT : EIO;
}

/* The whole request is in the pair before the JVM gets its end, so the JVM never waits for a program. */
static int submit(int connection, const int pair[2], const struct request *request)
{
    struct iovec parts[] = {
        {(void *)&request->header, sizeof request->header},
        {(void *)request->bytes, request->header.length - request->more_length},
        {(void *)request->more, request->more_length},
    };
    int error = send_message(pair[0], &(struct msghdr){.msg_iov = parts, .msg_iovlen = 3});
    for (int i = 0; !error && i < request->fd_count; i++)
        error = send_fd(pair[0], request->fds[i]);
    return error ?: send_fd(connection, pair[1]);
}

/* Returns an errno, or 0. */
int call(int connection, const struct request *request, uint64_t *token)
{
    int pair[2], cancellation;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
        return errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);

    struct jrxe_reply reply = {0};
    int error = submit(connection, pair, request);
    close(pair[1]);
    error = error ?: receive(pair[0], &reply, sizeof reply) ?: reply.error;
    if (!error && token)
        *token = reply.address;
    else if (!error && reply.length)
        error = receive(pair[0], (void *)(uintptr_t)reply.address, reply.length);
    close(pair[0]);

    pthread_setcancelstate(cancellation, NULL);
    return error;
}
