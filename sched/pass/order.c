#include "sched/pass/order.h"

#include "sched/policy/priority.h"

struct ranked_job {
    uint64_t key; /* Its standing; then how far that is below the highest. */
    struct sched_job *job;
};

void order_give_priority(const struct pass *pass, struct sched_job *job)
{
    if (job->ranked_in_pass != pass->job_table->pass_count)
        job->priority = priority_of(&job->demand, job->status);
    job->ranked_in_pass = pass->job_table->pass_count;
}

/* A radix sort, which is stable. `both` has each job with its standing, and room for as many again.
 */
static void sort_by_standing(GPtrArray *order, struct ranked_job *both, int64_t highest)
{
    unsigned count = order->len;
    struct ranked_job *from = both;
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++) {
        from[i].key = (uint64_t)highest - from[i].key;
        bits |= from[i].key;
    }
    for (unsigned shift = 0; shift < 64 && bits >> shift; shift += 8) {
        struct ranked_job *to = from == both ? both + count : both;
        unsigned places[257] = {0};
        for (unsigned i = 0; i < count; i++)
            places[(from[i].key >> shift & 255) + 1]++;
        for (unsigned i = 1; i < 256; i++)
            places[i] += places[i - 1];
        for (unsigned i = 0; i < count; i++)
            to[places[from[i].key >> shift & 255]++] = from[i];
        from = to;
    }
    for (unsigned i = 0; i < count; i++)
        order->pdata[i] = from[i].job;
}

void order_queue(struct pass *pass)
{
    const GPtrArray *queue = pass->job_table->queue;
    g_ptr_array_set_size(pass->order, (int)queue->len);
    g_autofree struct ranked_job *ranked = g_new0(struct ranked_job, 2 * (size_t)queue->len);
    int64_t highest = INT64_MIN;
    int64_t previous = INT64_MAX;
    bool sorted = true;
    for (unsigned i = 0; i < queue->len; i++) {
        struct sched_job *job = pass->order->pdata[i] = pass_job_at(queue, i);
        job->verdict = (struct job_verdict){REASON(RESOURCES)};
        order_give_priority(pass, job);
        if (job->next_class && !job->is_other_class)
            g_ptr_array_add(pass->with_class_lists, job);
        int64_t standing = sched_job_standing(job);
        ranked[i] = (struct ranked_job){(uint64_t)standing, job};
        sorted &= standing <= previous;
        previous = standing;
        highest = MAX(highest, previous);
    }
    if (!sorted)
        sort_by_standing(pass->order, ranked, highest);
}
