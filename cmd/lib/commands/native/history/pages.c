#include "cmd/lib/commands/native/history/pages.h"

#include "sched/model/past_run.h"

bool query_reach_present(struct cli *cli, Waka__HistoryQuery *query, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, history, present, NOTHING, error);
    if (reply)
        query->through_index = reply->index;
    return reply != NULL;
}

bool query_pages(struct cli *cli, const Waka__HistoryRequest *request, Waka__HistoryQuery *query,
                 page_visitor *visit, void *data, GError **error)
{
    for (bool more = true; more && !ferror(cli->out);) {
        cli_scoped(for_page, cli);
        const Waka__Reply *reply =
            cli_ask(for_page, history, (Waka__HistoryRequest *)request, error);
        if (!reply)
            return false;
        const Waka__HistoryPage *page = reply->history->page;
        visit(for_page, page, data);
        query->after_index = page->through_index;
        query->after_job = page->through_job;
        more = page->more;
    }
    return true;
}

bool query_pages_of_jobs(struct cli *cli, const Waka__HistoryRequest *request,
                         Waka__HistoryQuery *query, const GArray *ids, page_visitor *visit,
                         void *data, GError **error)
{
    for (unsigned first = 0; first < ids->len; first += HISTORY_QUERY_JOBS_MAX) {
        query->jobs = &g_array_index(ids, uint64_t, first);
        query->n_jobs = MIN(ids->len - first, HISTORY_QUERY_JOBS_MAX);
        query->after_index = 0;
        if (!query_pages(cli, request, query, visit, data, error))
            return false;
    }
    return true;
}
