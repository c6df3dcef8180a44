/*
 * Prints the private data that crosses two rdma_cm connections: the first is rejected, the second accepted.
 * Usage: private-data [SERVER]
 */
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUEST_BYTES = 56, REJECT_BYTES = 148, ACCEPT_BYTES = 196 };

static void require(int succeeded, const char *what)
{
	if (!succeeded) {
		perror(what);
		exit(1);
	}
}

/* As much as the message can carry: one letter again and again, and a full stop. */
static struct rdma_conn_param filled(char letter, int length)
{
	static char data[ACCEPT_BYTES];

	memset(data, letter, length);
	data[length - 1] = '.';
	return (struct rdma_conn_param){ .private_data = data, .private_data_len = length, .retry_count = 7 };
}

static void print(const struct rdma_cm_event *event)
{
	printf("%s %d %.*s\n", rdma_event_str(event->event), event->status, event->param.conn.private_data_len,
	       (const char *)event->param.conn.private_data);
}

int main(int argc, char **argv)
{
	int serves = argc == 1;
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP, .ai_flags = serves ? RAI_PASSIVE : 0 }, *address;
	struct ibv_qp_init_attr queues = { .cap = { 1, 1, 1, 1, 0 } };
	struct rdma_cm_id *listener = NULL, *id;
	struct rdma_conn_param sent;

	require(!rdma_getaddrinfo(serves ? "0.0.0.0" : argv[1], "7471", &hints, &address), "address");
	if (serves)
		require(!rdma_create_ep(&listener, address, NULL, &queues) && !rdma_listen(listener, 2), "listen");
	for (int accepted = 0; accepted < 2; accepted++) {
		if (serves) {
			require(!rdma_get_request(listener, &id), "request");
			print(id->event);
			sent = accepted ? filled('y', ACCEPT_BYTES) : filled('n', REJECT_BYTES);
			require(!(accepted ? rdma_accept(id, &sent) : rdma_reject(id, sent.private_data, REJECT_BYTES)), "answer");
		} else {
			require(!rdma_create_ep(&id, address, NULL, &queues), "resolve");
			sent = filled('q', REQUEST_BYTES);
			require(!rdma_connect(id, &sent) == accepted, "connect");
			print(id->event);
		}
	}
	return 0;
}
