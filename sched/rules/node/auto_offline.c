#include "sched/rules/node/auto_offline.h"

#include "proto/base/exit_status.h"
#include "proto/job_id.h"
#include "sched/rules/node/node_put.h"

enum {
    FAILED_STARTS_MAX = 3
};

static void take_offline(struct draft *draft, Waka__Node record, char *note)
{
    record.offline = true;
    record.note = note;
    record.n_failed_starts = 0;
    g_autofree char *text = g_strconcat("was set offline: ", note, NULL);
    node_put(draft, &record, EVENT_NODE_OFFLINE, text);
}

void node_note_health(struct draft *draft, const struct node *node, const char *fault)
{
    Waka__Node record = *node->record;
    if (*fault && !record.offline) {
        g_autofree char *note = g_strconcat("health check: ", fault, NULL);
        record.sick = true;
        take_offline(draft, record, note);
    } else if (!*fault && record.sick) {
        record.sick = record.offline = false;
        record.note = "";
        node_put(draft, &record, EVENT_NODE_ONLINE, "was set online: its health check passed");
    }
}

/* One job, or one user without an account, fails everywhere and must not close every node. So each
 * counts once. */
static void count_failure(struct draft *draft, Waka__Node record, const struct job *job,
                          const Waka__RunReport *report)
{
    g_autofree char *witness = report->concerns_owner
                                   ? g_strconcat("user ", job->spec->user, NULL)
                                   : g_strconcat("job ", job_label(job->id).text, NULL);
    char *witnesses[FAILED_STARTS_MAX] = {witness};
    size_t count = 1;
    for (size_t i = 0; i < record.n_failed_starts && count < FAILED_STARTS_MAX; i++)
        if (!g_str_equal(record.failed_starts[i], witness))
            witnesses[count++] = record.failed_starts[i];
    if (count == FAILED_STARTS_MAX) {
        g_autofree char *note =
            g_strdup_printf("%zu starts failed in a row; the last: %s", count, report->note);
        take_offline(draft, record, note);
        return;
    }
    record.n_failed_starts = count;
    record.failed_starts = witnesses;
    draft_put(draft, KEY(NODE, 0, record.name), &record);
}

void node_note_run(struct draft *draft, const struct node *node, const struct job *job,
                   const Waka__RunReport *report)
{
    Waka__Node record = *node->record;
    if (report->exit_status == RUN_RETRY_START && !record.offline) {
        count_failure(draft, record, job, report);
    } else if (report->exit_status >= 0 && record.n_failed_starts) {
        record.n_failed_starts = 0;
        draft_put(draft, KEY(NODE, 0, record.name), &record);
    }
}
