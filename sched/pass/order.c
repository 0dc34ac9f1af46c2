/* The order of the queue: by priority, then as the roster has it. */
#include "sched/pass/pass.h"
#include "sched/policy/priority.h"

struct ranked {
    uint64_t key; /* How far its priority is below the highest. */
    struct ticket *ticket;
};

void rank_ticket(const struct pass *pass, struct ticket *ticket)
{
    if (ticket->ranked_in_pass != pass->roster->pass_count)
        ticket->priority = priority_of(&ticket->claim, ticket->status);
    ticket->ranked_in_pass = pass->roster->pass_count;
}

static void sort_by_byte(const struct ranked *from, struct ranked *to, unsigned count,
                         unsigned shift)
{
    unsigned places[257] = {0};
    for (unsigned i = 0; i < count; i++)
        places[(from[i].key >> shift & 255) + 1]++;
    for (unsigned i = 1; i < 256; i++)
        places[i] += places[i - 1];
    for (unsigned i = 0; i < count; i++)
        to[places[from[i].key >> shift & 255]++] = from[i];
}

/* A radix sort, which is stable. */
static void sort_by_priority(GPtrArray *order, int64_t highest)
{
    unsigned count = order->len;
    g_autofree struct ranked *both = g_new0(struct ranked, 2 * (size_t)count);
    struct ranked *from = both;
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++) {
        struct ticket *ticket = order->pdata[i];
        from[i] = (struct ranked){(uint64_t)highest - (uint64_t)ticket->priority, ticket};
        bits |= from[i].key;
    }
    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += 8) {
        struct ranked *to = from == both ? both + count : both;
        sort_by_byte(from, to, count, shift);
        from = to;
    }
    for (unsigned i = 0; i < count; i++)
        order->pdata[i] = from[i].ticket;
}

void order_queue(struct pass *pass)
{
    const GPtrArray *queue = pass->roster->queue;
    g_ptr_array_set_size(pass->order, (int)queue->len);
    int64_t highest = INT64_MIN;
    int64_t previous = INT64_MAX;
    bool sorted = true;
    for (unsigned i = 0; i < queue->len; i++) {
        struct ticket *ticket = pass->order->pdata[i] = ticket_at(queue, i);
        ticket->verdict = (struct verdict){REASON(RESOURCES)};
        rank_ticket(pass, ticket);
        sorted &= ticket->priority <= previous;
        previous = ticket->priority;
        highest = MAX(highest, previous);
    }
    if (!sorted)
        sort_by_priority(pass->order, highest);
}
