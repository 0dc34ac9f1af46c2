/* Raising the cluster's format, and the migrations that follow. */
#include <inttypes.h>

#include "sched/model/timer.h"
#include "sched/rules/cluster/membership_ops.h"
#include "sched/rules/cluster/migrations.h"

static bool check_alike(const Waka__Replica *replica, const Waka__Replica *first, GError **error)
{
    if (!replica_is_up(replica))
        return fail(error, WRONG_STATE,
                    "replica %" PRIu64 " does not answer, so it may be too old for a new format: "
                    "start it or remove it",
                    replica->id);
    if (replica->newest_format == first->newest_format)
        return true;
    const Waka__Replica *older = replica->newest_format < first->newest_format ? replica : first;
    return fail(error, WRONG_STATE,
                "replica %" PRIu64
                " runs version %s, which cannot read format %u: upgrade it first",
                older->id, older->version, MAX(replica->newest_format, first->newest_format));
}

bool cluster_finalize(struct call *call, GError **error)
{
    const Waka__ClusterStatus *found = call->request->cluster->finalize->found;
    if (!check_settled(call, found, error))
        return false;
    for (size_t i = 0; i < found->n_replicas; i++)
        if (!check_alike(found->replicas[i], found->replicas[0], error))
            return false;

    Waka__Cluster cluster = *call->model->cluster;
    uint32_t format = found->replicas[0]->newest_format;
    if (format > cluster.format) {
        draft_event(call->draft, EVENT_CLUSTER_FINALIZED, cluster.name, "from format %u to %u",
                    cluster.format, format);
        cluster.format = format;
        draft_put(call->draft, KEY(CLUSTER, 0, ""), &cluster);
    }
    call_answer(call, cluster, step)->format = cluster.format;
    return true;
}

static int64_t migration_due_s(const struct model *model, struct moment moment)
{
    return model->cluster->migrated_format < model->cluster->format ? moment.now_s : NEVER_S;
}

static void migrate(struct draft *draft)
{
    const struct migration *migration = &migrations[draft->model->cluster->migrated_format + 1];
    uint64_t through = draft->model->cluster->migrated_through;
    bool finished = !migration->advance || migration->advance(draft, &through);

    Waka__Cluster cluster = *draft->model->cluster;
    cluster.migrated_through = finished ? 0 : through;
    cluster.migrated_format += finished;
    draft_put(draft, KEY(CLUSTER, 0, ""), &cluster);
    if (finished)
        draft_event(draft, EVENT_CLUSTER_MIGRATED, cluster.name, "to format %u: %s",
                    cluster.migrated_format, migration->summary);
}

const struct timer migration_timer = {migration_due_s, migrate};
