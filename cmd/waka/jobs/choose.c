/* Which jobs a command means. */
#include <inttypes.h>

#include "cmd/waka/jobs/jobs.h"

uint64_t *parse_job_ids(struct cli *cli, const char *const *texts, size_t *count, GError **error)
{
    *count = g_strv_length((char **)texts);
    uint64_t *ids = arena_array(cli->arena, uint64_t, *count + 1);
    for (size_t i = 0; i < *count; i++)
        if (!parse_job_id(texts[i], &ids[i], error))
            return NULL;
    return ids;
}

uint64_t *own_job_ids(struct cli *cli, size_t *count, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.only_own = true;
    GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    if (!jobs)
        return NULL;
    *count = jobs->len;
    uint64_t *ids = arena_array(cli->arena, uint64_t, *count + 1);
    for (size_t i = 0; i < *count; i++)
        ids[i] = ((const Waka__Job *)jobs->pdata[i])->id;
    return ids;
}

void report_unknown_job(struct cli *cli, uint64_t id)
{
    g_autoptr(GError) error = NULL;
    (void)fail(&error, NOT_FOUND, "there is no job %" PRIu64, id);
    cli_report(cli, error);
}

static int compare_id_to_job(const void *id, const void *element)
{
    uint64_t left = *(const uint64_t *)id, right = (*(Waka__Job *const *)element)->id;
    return (left > right) - (left < right);
}

GPtrArray *find_jobs(struct cli *cli, const char *const *texts, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_completed = true;
    filter.ids = parse_job_ids(cli, texts, &filter.n_ids, error);
    GPtrArray *known = filter.ids ? cli_list_jobs(cli, &filter, error) : NULL;
    if (!known)
        return NULL;

    GPtrArray *jobs = new_list(cli);
    for (size_t i = 0; i < filter.n_ids; i++) {
        void **found = known->len ? bsearch(&filter.ids[i], known->pdata, known->len,
                                            sizeof *known->pdata, compare_id_to_job)
                                  : NULL;
        if (found)
            g_ptr_array_add(jobs, *found);
        else
            report_unknown_job(cli, filter.ids[i]);
    }
    return jobs;
}
