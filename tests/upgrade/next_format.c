/* A format after the released ones, in which every job has an account. */
#include "proto/base/version.h"
#include "sched/rules/cluster/migrations.h"

enum {
    NEXT_FORMAT = 3,
    /* Few, so that a test's migration takes many entries. */
    JOBS_PER_ENTRY = 16,
};

const char program_version[] = WAKA_VERSION "+next";
const uint32_t newest_format = NEXT_FORMAT;

static bool give_accounts(struct draft *draft, uint64_t *through)
{
    for (unsigned count = 0; count < JOBS_PER_ENTRY; count++) {
        GTreeNode *next = jobs_after(draft->model->jobs, *through);
        if (!next)
            return true;
        const struct job *job = g_tree_node_value(next);
        *through = job->id;
        if (*job->spec->account)
            continue;
        Waka__JobSpec spec = *job->spec;
        spec.account = "legacy";
        spec.revision++;
        draft_put(draft, KEY(JOB_SPEC, *through, ""), &spec);
    }
    return false;
}

const struct migration migrations[] = {
    [1] = {"the first format"},
    [2] = {"never run: the tests found their clusters with this format"},
    [NEXT_FORMAT] = {"jobs without an account are charged to `legacy`", give_accounts},
};
