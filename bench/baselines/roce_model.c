/*
 * The floor's traffic with the least that any RoCE must add: an ICRC that one
 * end makes and the other checks, and the bytes put in their place. It has no
 * queues, keys, timers or completions. The CRC is ISA-L's.
 *
 *   roce_model lat spin|block
 *       As the floor's, with an ACK in the batch of each message.
 *   roce_model stream single|copy|early|gather PAYLOAD BATCH_BYTES BATCHES
 *       As the floor's, with up to BATCHES batches for each system call at both
 *       ends. A batch is copied and then sealed; or each packet is sealed early,
 *       as soon as it is copied; or the kernel gathers it, with no copy of ours.
 *       "single" is "copy" with one packet in a batch.
 */
#include "loopback.h"
#include <isa-l/crc.h>
#include <stdint.h>

enum { BTH = 12, ICRC = 4, PSN_AT = 8, MAX_BATCHES = 4 };

/* Stands for the CRC of the IP and UDP headers, which a table holds for each IPv4 id. */
static const uint32_t HEADERS_CRC = 0x12345678;

static _Alignas(4096) unsigned char memory[MAX_MESSAGE], staged[MAX_BATCHES][1 << 16], inbox[MAX_BATCHES][1 << 16];
static int early, gather, batches;

static void store(unsigned char *at, uint32_t value) { memcpy(at, &value, sizeof value); }

static void seal(unsigned char *packet, int length) {
    store(packet + length - ICRC, crc32_gzip_refl(HEADERS_CRC, packet, length - ICRC));
}

static void verify(unsigned char *packet, int length) {
    uint32_t icrc = crc32_gzip_refl(HEADERS_CRC, packet, length - ICRC);
    if (memcmp(&icrc, packet + length - ICRC, ICRC)) { fputs("bad ICRC\n", stderr); exit(1); }
}

static void send_message(void) {
    memcpy(staged[0] + BTH, memory, SMALL - OVERHEAD);
    seal(staged[0], SMALL);
    seal(staged[0] + SMALL, ACK);
    put(staged[0], SMALL + ACK);
}

/* A split batch brings the ACK by itself. */
static void await_message(void) {
    long length;
    while ((length = get(inbox[0], MAX_UDP)) == ACK) verify(inbox[0], ACK);
    verify(inbox[0], SMALL);
    memcpy(memory, inbox[0] + BTH, SMALL - OVERHEAD);
    if (length > SMALL) verify(inbox[0] + SMALL, ACK);
}

static unsigned char *place_of(long packet) { return memory + packet % packets * payload; }

/* Both return how many pieces the batch has. */
static int copy_batch(unsigned char *to, long first, int count, struct iovec *pieces) {
    unsigned char *from = place_of(first);
    for (int i = 0; i < count; i++) {
        store(to + i * wire + PSN_AT, first + i);
        memcpy(to + i * wire + BTH, from + i * payload, payload);
        if (early) seal(to + i * wire, wire);
    }
    for (int i = 0; i < count && !early; i++) seal(to + i * wire, wire);
    pieces[0] = (struct iovec){to, count * wire};
    return 1;
}

/* Each ICRC and the next BTH are one piece, between two payloads. */
static int gather_batch(unsigned char *to, long first, int count, struct iovec *pieces) {
    unsigned char *from = place_of(first);
    pieces[0] = (struct iovec){to, BTH};
    for (int i = 0; i < count; i++, to += OVERHEAD, from += payload) {
        store(to + PSN_AT, first + i);
        store(to + BTH, crc32_gzip_refl(crc32_gzip_refl(HEADERS_CRC, to, BTH), from, payload));
        pieces[2 * i + 1] = (struct iovec){from, payload};
        pieces[2 * i + 2] = (struct iovec){to + BTH, i + 1 < count ? OVERHEAD : ICRC};
    }
    return 2 * count + 1;
}

static int send_batches(long done, long limit) {
    static struct iovec pieces[MAX_BATCHES][2 * MAX_BATCH + 1];
    struct mmsghdr msg[MAX_BATCHES];
    long next = done;
    int n = 0;
    for (; n < batches && next + batch_at(next) <= limit; next += batch_at(next), n++)
        msg[n].msg_hdr = (struct msghdr){.msg_name = &peer, .msg_namelen = sizeof peer, .msg_iov = pieces[n],
            .msg_iovlen = (gather ? gather_batch : copy_batch)(staged[n], next, batch_at(next), pieces[n])};
    if (n == 1 && !gather) put(pieces[0][0].iov_base, pieces[0][0].iov_len);
    else for (int sent = 0; sent < n;) sent += check(sendmmsg(fd, msg + sent, n - sent, 0), "sendmmsg");
    return next - done;
}

static int receive_batches(long done) {
    struct mmsghdr msg[MAX_BATCHES];
    struct iovec whole[MAX_BATCHES];
    long next = done;
    int n = 1;
    for (int i = 0; i < batches; i++) {
        whole[i] = (struct iovec){inbox[i], MAX_UDP};
        msg[i].msg_hdr = (struct msghdr){.msg_iov = &whole[i], .msg_iovlen = 1};
    }
    if (batches == 1) msg[0].msg_len = get(inbox[0], MAX_UDP);
    else while ((n = recvmmsg(fd, msg, batches, MSG_DONTWAIT, NULL)) < 0 && errno == EAGAIN) {}
    check(n, "recvmmsg");
    for (int i = 0; i < n; i++)
        for (unsigned char *packet = inbox[i]; packet < inbox[i] + msg[i].msg_len; packet += wire) {
            verify(packet, wire);
            memcpy(place_of(next++), packet + BTH, payload);
        }
    return next - done;
}

int main(int argc, char **argv) {
    int lat = argc == 3 && is(argv[1], "lat"), bulk = argc == 6 && is(argv[1], "stream");
    batches = bulk ? atoi(argv[5]) : 0;
    if (!lat && !(bulk && is_stream(atoi(argv[3]), atoi(argv[4])) && batches >= 1 && batches <= MAX_BATCHES)) {
        fputs("usage: roce_model lat spin|block\n"
              "       roce_model stream single|copy|early|gather PAYLOAD BATCH_BYTES BATCHES\n", stderr);
        return 2;
    }
    early = is(argv[2], "early"), gather = is(argv[2], "gather");
    start_pair();
    memset(memory, 1, sizeof memory);
    if (lat) {
        if (is(argv[2], "block")) recv_flags = 0;
        use_gso(SMALL);
        ping_pong(send_message, await_message);
    } else {
        plan_stream(atoi(argv[3]), atoi(argv[4]), !is(argv[2], "single"));
        if (batch > 1) use_gso(wire);
        stream(send_batches, receive_batches);
    }
    end_pair();
    return 0;
}
