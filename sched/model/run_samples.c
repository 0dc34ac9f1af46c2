#include "sched/model/run_samples.h"

#include "proto/base/idioms.h"
#include "proto/message.h"

/* An agent may still hold runs that have ended. */
enum {
    ENDED_RUNS_MAX = 1024
};

struct node_samples {
    const Waka__RunSamples *heard;
    int64_t heard_s;
};

struct run_samples {
    GHashTable *by_node;
};

static void free_node_samples(void *node_samples)
{
    message_unref(((struct node_samples *)node_samples)->heard);
    g_free(node_samples);
}

struct run_samples *run_samples_new(struct arena *arena)
{
    return arena_struct(
        arena, struct run_samples,
        arena_table_full(arena, g_str_hash, g_str_equal, g_free, free_node_samples));
}

void run_samples_put(struct run_samples *samples, const struct node *node,
                     const Waka__RunSamples *heard, int64_t now_s)
{
    if (heard->n_runs <= node->tenants->len + ENDED_RUNS_MAX)
        g_hash_table_replace(samples->by_node, g_strdup(node->name),
                             new_struct(struct node_samples, message_copy(heard), now_s));
}

const Waka__RunSample *run_samples_find(const struct run_samples *samples, const struct job *job,
                                        const char *node_name, int64_t *heard_s)
{
    const struct node_samples *node =
        samples ? g_hash_table_lookup(samples->by_node, node_name) : NULL;
    if (!node)
        return NULL;
    if (heard_s)
        *heard_s = node->heard_s;
    for (size_t i = 0; i < node->heard->n_runs; i++) {
        const Waka__RunSample *sample = node->heard->runs[i];
        if (sample->job == job->id && sample->attempt == job->status->attempt && sample->usage)
            return sample;
    }
    return NULL;
}

void run_usage_add(Waka__RunUsage *sum, const Waka__RunUsage *part)
{
    if (!part)
        return;
    sum->cpu_ms += part->cpu_ms;
    sum->memory_peak_kb += part->memory_peak_kb;
    sum->wall_ms = MAX(sum->wall_ms, part->wall_ms);
}

static void add_node(Waka__RunUsage *sum, const struct run_samples *samples, const struct job *job,
                     const char *node_name)
{
    const Waka__RunSample *sample = run_samples_find(samples, job, node_name, NULL);
    run_usage_add(sum, sample ? sample->usage : NULL);
}

/* The nodes whose parts have ended have reported the exact amounts. */
Waka__RunUsage *run_samples_usage(struct arena *arena, const struct run_samples *samples,
                                  const struct job *job)
{
    const Waka__Sisters *sisters = job->status->sisters;
    Waka__RunUsage *sum = arena_message(arena, waka__run_usage);
    if (job->status->n_shares && !(sisters && sisters->script_ended))
        add_node(sum, samples, job, job->status->shares[0]->node);
    for (size_t i = 0; sisters && i < sisters->n_nodes; i++)
        add_node(sum, samples, job, sisters->nodes[i]);
    run_usage_add(sum, sisters ? sisters->usage : NULL);
    return sum->wall_ms ? sum : NULL;
}
