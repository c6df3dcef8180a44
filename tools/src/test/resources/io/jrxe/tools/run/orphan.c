/* Leaves a child behind that spins on an empty CQ, in each of the two ways, and prints the errors that end that. */
#include "common.h"

int main(void)
{
    struct pair p = rc_pair();
    struct ibv_cq_ex *extended = ibv_create_cq_ex(p.context, &(struct ibv_cq_init_attr_ex){.cqe = 1});
    if (fork())
        return 0;
    alarm(60);
    while (!ibv_poll_cq(p.cq[0], 1, &(struct ibv_wc){0}))
        continue;
    int first = errno, second;
    while ((second = ibv_start_poll(extended, &(struct ibv_poll_cq_attr){0})) == ENOENT)
        continue;
    printf("%s %s\n", strerrorname_np(first), strerrorname_np(second));
}
