/* What a job has asked for, as squeue and scontrol show it. Text is in the arena, or NULL where the
 * job has asked for nothing of the kind. */
#pragma once

#include "cmd/lib/cli/cli.h"

struct asked_text {
    int64_t tasks, tasks_per_node, cpus_per_task, cpus_per_node;
    int64_t nodes_max; /* 0: it has named no number of nodes. */
    int64_t memory_mb;
    const char *memory_scope; /* `Node` or `CPU`. */
    const char *features, *licences, *sharing, *dependency;
    const char *included, *excluded, *mail_users, *mail_events;
    const char *per_job, *per_node, *per_task; /* Generic resources. */

    /* The same as squeue has them, which are never NULL. */
    const char *included_or_blank, *excluded_or_blank;
    const char *per_job_or_none, *per_node_or_none, *per_task_or_none;
};

struct asked_text asked_text_of(struct arena *arena, const Waka__Job *job);
