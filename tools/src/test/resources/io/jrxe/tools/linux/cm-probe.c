/*
 * One librdmacm conversation, with every event printed, for CmLinuxTest.
 * Usage: cm-probe tcp|udp ADDRESS PORT connect|accept|reject|accept-late
 * Its private data fills the message, and counts down from 255.
 */
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char data[255];
static int udp;

static void must(int failed, const char *what)
{
	if (failed) {
		perror(what);
		exit(1);
	}
}

static struct rdma_conn_param *equip(struct rdma_cm_id *id, int data_length)
{
	static struct rdma_conn_param offer = {
		.private_data = data, .responder_resources = 4, .initiator_depth = 2, .retry_count = 7, .rnr_retry_count = 7};
	struct ibv_qp_init_attr qp = {.cap = {1, 1, 1, 1, 0}, .qp_type = udp ? IBV_QPT_UD : IBV_QPT_RC};

	must(rdma_create_qp(id, NULL, &qp), "rdma_create_qp");
	offer.private_data_len = data_length;
	return &offer;
}

static void print(const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *peer = &event->param.conn; /* param.ud begins alike */

	printf("%s status=%d data=", rdma_event_str(event->event), event->status);
	for (int i = 0; i < peer->private_data_len; i++)
		printf("%02x", ((const unsigned char *)peer->private_data)[i]);
	if (!udp)
		printf(" depths=%d/%d", peer->responder_resources, peer->initiator_depth);
	printf("\n");
}

/* Returns whether more events are due. */
static int answer(struct rdma_cm_id *id, const char *action)
{
	if (!strcmp(action, "reject")) {
		must(rdma_reject(id, data, udp ? 136 : 148), "rdma_reject");
		return 0;
	}
	if (!strcmp(action, "accept-late"))
		sleep(2);
	must(rdma_accept(id, equip(id, udp ? 136 : 196)), "rdma_accept");
	return !udp;
}

static int handle(const struct rdma_cm_event *event, const char *action)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		must(rdma_resolve_route(event->id, 2000), "rdma_resolve_route");
		return 1;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		must(rdma_connect(event->id, equip(event->id, udp ? 180 : 56)), "rdma_connect");
		return 1;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return answer(event->id, action);
	case RDMA_CM_EVENT_ESTABLISHED:
		return !udp;
	case RDMA_CM_EVENT_DISCONNECTED:
		must(rdma_disconnect(event->id), "rdma_disconnect");
		return 0;
	default:
		return 0;
	}
}

int main(int argc, char **argv)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_event *event;
	struct addrinfo *address;
	struct rdma_cm_id *id;

	must(argc != 5 || !channel || getaddrinfo(argv[2], argv[3], NULL, &address), "usage");
	for (size_t i = 0; i < sizeof data; i++)
		data[i] = 255 - i;
	udp = !strcmp(argv[1], "udp");
	must(rdma_create_id(channel, &id, NULL, udp ? RDMA_PS_UDP : RDMA_PS_TCP), "rdma_create_id");
	if (!strcmp(argv[4], "connect")) {
		must(rdma_resolve_addr(id, NULL, address->ai_addr, 10000), "rdma_resolve_addr");
	} else {
		must(rdma_bind_addr(id, address->ai_addr) || rdma_listen(id, 1), "rdma_listen");
		puts("listening");
	}
	for (int more = 1; more; rdma_ack_cm_event(event)) {
		must(rdma_get_cm_event(channel, &event), "rdma_get_cm_event");
		print(event);
		more = handle(event, argv[4]);
	}
	return 0;
}
