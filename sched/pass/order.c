/* The order of the queue: by priority, then as the job table has it. */
#include "sched/pass/pass.h"
#include "sched/policy/priority.h"

struct ranked {
    uint64_t key; /* How far its priority is below the highest. */
    struct sched_job *sched_job;
};

void rank_sched_job(const struct pass *pass, struct sched_job *sched_job)
{
    if (sched_job->ranked_in_pass != pass->job_table->pass_count)
        sched_job->priority = priority_of(&sched_job->claim, sched_job->status);
    sched_job->ranked_in_pass = pass->job_table->pass_count;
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
        struct sched_job *sched_job = order->pdata[i];
        from[i] = (struct ranked){(uint64_t)highest - (uint64_t)sched_job->priority, sched_job};
        bits |= from[i].key;
    }
    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += 8) {
        struct ranked *to = from == both ? both + count : both;
        sort_by_byte(from, to, count, shift);
        from = to;
    }
    for (unsigned i = 0; i < count; i++)
        order->pdata[i] = from[i].sched_job;
}

void order_queue(struct pass *pass)
{
    const GPtrArray *queue = pass->job_table->queue;
    g_ptr_array_set_size(pass->order, (int)queue->len);
    int64_t highest = INT64_MIN;
    int64_t previous = INT64_MAX;
    bool sorted = true;
    for (unsigned i = 0; i < queue->len; i++) {
        struct sched_job *sched_job = pass->order->pdata[i] = sched_job_at(queue, i);
        sched_job->verdict = (struct verdict){REASON(RESOURCES)};
        rank_sched_job(pass, sched_job);
        sorted &= sched_job->priority <= previous;
        previous = sched_job->priority;
        highest = MAX(highest, previous);
    }
    if (!sorted)
        sort_by_priority(pass->order, highest);
}
