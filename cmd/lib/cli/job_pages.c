#include "cmd/lib/cli/cli.h"

#include "proto/base/compare.h"
#include "proto/base/idioms.h"

enum {
    IDS_PER_REQUEST = 5000
};

struct job_pages {
    Waka__ListJobs rest;
    bool done;
};

static struct job_pages job_pages_begin(struct cli *cli, const Waka__ListJobs *filter)
{
    Waka__ListJobs rest = *filter;
    if (rest.n_ids) {
        rest.ids =
            arena_keep(cli->arena, g_memdup2(rest.ids, rest.n_ids * sizeof *rest.ids), g_free);
        qsort(rest.ids, rest.n_ids, sizeof *rest.ids, compare_int64);
    }
    return (struct job_pages){.rest = rest};
}

static const Waka__JobPage *job_pages_next(struct cli *cli, struct job_pages *pages, GError **error)
{
    Waka__ListJobs *rest = &pages->rest, list = *rest;
    list.n_ids = MIN(list.n_ids, IDS_PER_REQUEST);
    const Waka__Reply *reply = cli_ask_verb(cli, job, list, &list, error);
    if (!reply)
        return NULL;

    const Waka__JobPage *page = reply->job->list;
    rest->after_id = page->next_after_id ?: list.n_ids ? list.ids[list.n_ids - 1] : 0;
    for (; rest->n_ids && *rest->ids <= rest->after_id; rest->n_ids--)
        rest->ids++;
    pages->done = list.n_ids ? !rest->n_ids : !page->next_after_id;
    return page;
}

bool cli_visit_jobs(struct cli *cli, const Waka__ListJobs *filter, job_visitor *visit, void *data,
                    GError **error)
{
    for (struct job_pages pages = job_pages_begin(cli, filter); !pages.done && !ferror(cli->out);) {
        cli_scoped(for_page, cli);
        const Waka__JobPage *page = job_pages_next(for_page, &pages, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_jobs; i++) {
            cli_scoped(for_job, for_page);
            if (!visit(for_job, page->jobs[i], data, error))
                return false;
        }
    }
    return true;
}

bool cli_visit_job_pages(struct cli *cli, const Waka__ListJobs *filter, job_page_visitor *visit,
                         void *data, GError **error)
{
    for (struct job_pages pages = job_pages_begin(cli, filter); !pages.done;) {
        cli_scoped(for_page, cli);
        const Waka__JobPage *page = job_pages_next(for_page, &pages, error);
        if (!page)
            return false;
        visit(for_page, page, data);
    }
    return true;
}

bool cli_visit_job_lines(struct cli *cli, Waka__ListJobs filter, job_line_visitor *visit,
                         void *data, GError **error)
{
    filter.brief = true;
    for (struct job_pages pages = job_pages_begin(cli, &filter);
         !pages.done && !ferror(cli->out);) {
        cli_scoped(for_page, cli);
        const Waka__JobPage *page = job_pages_next(for_page, &pages, error);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_lines; i++)
            visit(for_page, page->lines[i], data);
    }
    return true;
}

GPtrArray *cli_list_jobs(struct cli *cli, const Waka__ListJobs *filter, GError **error)
{
    GPtrArray *jobs = arena_list(cli->arena);
    for (struct job_pages pages = job_pages_begin(cli, filter); !pages.done;) {
        const Waka__JobPage *page = job_pages_next(cli, &pages, error);
        if (!page)
            return NULL;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_ptr_array_add(jobs, page->jobs[i]);
    }
    return jobs;
}
