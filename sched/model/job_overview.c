#include "sched/model/job_overview.h"

#include "sched/model/outcome.h"
#include "sched/model/selector.h"
#include "sched/model/split.h"

char **job_hosts(struct arena *arena, const Waka__JobStatus *status, size_t *count)
{
    *count = 0;
    if (job_is_waiting(status) || !status->n_shares)
        return NULL;
    char **names = arena_array(arena, char *, status->n_shares);
    for (size_t i = 0; i < status->n_shares; i++)
        if (!share_is_global(status->shares[i]))
            names[(*count)++] = status->shares[i]->node;
    return names;
}

uint32_t job_least_nodes(const Waka__JobSpec *spec)
{
    if (job_split(spec))
        return MAX(job_split(spec)->nodes_min, 1);
    uint32_t count = 0;
    for (size_t i = 0; i < spec->n_chunks; i++)
        count += chunk_is_spread(spec->chunks[i]) ? spec->chunks[i]->count : 0;
    return MAX(MAX(count, 1), spec->request ? spec->request->nodes_min : 0);
}

Waka__JobOverview *job_overview(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                                const Waka__JobStatus *status, int64_t now_s)
{
    Waka__JobOverview *overview = arena_message(arena, waka__job_overview);
    overview->id = id;
    overview->plain_id = spec->plain_id;
    overview->name = spec->name;
    overview->user = spec->user;
    overview->queue = job_is_waiting(status) && spec->classes
                          ? (char *)job_classes_text(arena, spec)
                          : spec->queue;
    overview->phase = (Waka__JobLine__Phase)job_phase(status);
    overview->outcome = job_outcome(status);
    overview->holds = status->holds;
    overview->elapsed_s = job_elapsed_s(status, now_s);
    overview->walltime_s = spec->walltime_s;
    overview->hosts = job_hosts(arena, status, &overview->n_hosts);
    overview->nodes = overview->n_hosts ?: job_least_nodes(spec);
    return overview;
}
