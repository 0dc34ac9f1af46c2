#include "sched/lifecycle/sister_reports.h"

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/lifecycle/sisters.h"
#include "sched/model/run_samples.h"

/* Roughly what a job's status adds to an entry. */
enum {
    STATUS_BYTES = 128,
    STATUS_BYTES_PER_NODE = 32,
};

struct job_reports {
    uint64_t job;
    uint32_t attempt;
    struct sister_news news;
};

static struct sister_news *news_of(struct draft *draft, const struct job *job)
{
    if (!draft->sister_reports)
        draft->sister_reports =
            arena_keep(draft->arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = draft->sister_reports->len; i-- > 0;) {
        struct job_reports *known = draft->sister_reports->pdata[i];
        if (known->job == job->id && known->attempt == job->status->attempt)
            return &known->news;
    }
    struct job_reports *added = arena_array(draft->arena, struct job_reports, 1);
    *added = (struct job_reports){job->id,
                                  job->status->attempt,
                                  {arena_table(draft->arena, g_str_hash, g_str_equal),
                                   arena_table(draft->arena, g_str_hash, g_str_equal)}};
    g_ptr_array_add(draft->sister_reports, added);
    draft->size_bytes += STATUS_BYTES + job->status->n_shares * STATUS_BYTES_PER_NODE;
    return &added->news;
}

void sister_reports_add_prepared(struct draft *draft, const struct job *job, const char *node_name)
{
    if (run_awaits_prologue_on(job->status, node_name))
        g_hash_table_add(news_of(draft, job)->prepared,
                         arena_printf(draft->arena, "%s", node_name));
}

void sister_reports_add_end(struct draft *draft, const struct job *job, const char *node_name,
                            const Waka__RunReport *report)
{
    if (!sisters_report_is_routine(draft, job, node_name, report)) {
        run_end_on(draft, job, node_name, report);
        return;
    }
    Waka__RunUsage *usage = arena_message(draft->arena, waka__run_usage);
    run_usage_add(usage, report->usage);
    g_hash_table_insert(news_of(draft, job)->ended, arena_printf(draft->arena, "%s", node_name),
                        usage);
}

void sister_reports_settle(struct draft *draft)
{
    const GPtrArray *all = g_steal_pointer(&draft->sister_reports);
    for (unsigned i = 0; all && i < all->len; i++) {
        const struct job_reports *reports = all->pdata[i];
        const struct job *job = model_job(draft->model, reports->job);
        if (job && job->status->attempt == reports->attempt && run_sisters(job->status))
            sisters_advance(draft, job, reports->news);
    }
}
