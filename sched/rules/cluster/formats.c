/* The migrations that follow when the cluster's format has been raised. */

#include "sched/model/timer.h"
#include "sched/rules/cluster/migrations.h"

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
