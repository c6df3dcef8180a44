/*
 * One rsocket that does as its arguments say, for RsocketEndingLinuxTest.
 * Usage: rsocket-probe connect|accept ADDRESS PORT STEP...
 */
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <rdma/rsocket.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char data[1 << 16];

static void must(int failed, const char *what)
{
	if (failed) {
		perror(what);
		exit(1);
	}
}

static int wait_for(int rs, short events, int ms)
{
	struct pollfd entry = {.fd = rs, .events = events};

	must(rpoll(&entry, 1, ms) < 0, "rpoll");
	return entry.revents;
}

/* Only a socket that was accepted, or connected without blocking, hears of the connection manager's events. */
static int open_socket(const char *role, const struct addrinfo *at)
{
	int rs = rsocket(at->ai_family, SOCK_STREAM, 0);

	must(rs < 0, "rsocket");
	if (!strcmp(role, "accept")) {
		must(rbind(rs, at->ai_addr, at->ai_addrlen) || rlisten(rs, 1), "rlisten");
		rs = raccept(rs, NULL, NULL);
		must(rs < 0, "raccept");
	} else {
		must(rfcntl(rs, F_SETFL, O_NONBLOCK), "rfcntl");
		must(rconnect(rs, at->ai_addr, at->ai_addrlen) && errno != EINPROGRESS, "rconnect");
		must(wait_for(rs, POLLOUT, 20000) != POLLOUT, "connecting");
	}
	return rs;
}

static const char *state_of(int events)
{
	return events & POLLERR ? "error" : events & (POLLIN | POLLHUP) ? "end" : "silence";
}

/* Reads until the stream stops, and says how it did. */
static void read_all(int rs, int patience_ms)
{
	long total = 0, length;
	int events;

	while ((events = wait_for(rs, POLLIN, patience_ms)) && (length = rrecv(rs, data, sizeof data, 0)) > 0)
		total += length;
	printf("read %ld, then %s\n", total, state_of(events));
}

int main(int argc, char **argv)
{
	struct addrinfo *at;
	int rs;

	must(getaddrinfo(argv[2], argv[3], NULL, &at), "getaddrinfo");
	rs = open_socket(argv[1], at);
	for (int i = 4; i < argc; i++) {
		const char *step = argv[i];

		if (!strcmp(step, "send")) {
			must(rsend(rs, data, 100, 0) != 100, "rsend");
		} else if (!strcmp(step, "pause")) {
			/* Outside rsocket's calls, so it does not see what arrives meanwhile. */
			puts("paused");
			while (access(argv[i + 1], F_OK))
				usleep(10000);
			unlink(argv[++i]);
		} else if (!strcmp(step, "shutdown")) {
			rshutdown(rs, SHUT_WR);
		} else if (!strcmp(step, "read")) {
			read_all(rs, atoi(argv[++i]));
		} else if (!strcmp(step, "probe")) {
			rsend(rs, data, 1, 0);
			printf("a write met %s\n", state_of(wait_for(rs, POLLIN, 20000)));
		} else if (!strcmp(step, "die")) {
			_exit(0);
		}
	}
	return rclose(rs);
}
