/* What the commands that show the queue share. */
#include "cmd/lib/commands/native/queue/queue.h"
#include "proto/base/idioms.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

bool queue_fetch(struct cli *cli, struct queue_view *view, GError **error)
{
    Waka__ListWaiting list = WAKA__LIST_WAITING__INIT;
    view->waiting = arena_table(cli->arena, g_int64_hash, g_int64_equal);
    do {
        const Waka__Reply *reply = cli_ask_verb(cli, queue, list, &list, error);
        if (!reply)
            return false;
        const Waka__WaitingPage *page = view->totals = reply->queue->list;
        for (size_t i = 0; i < page->n_jobs; i++)
            g_hash_table_insert(view->waiting, &page->jobs[i]->job, page->jobs[i]);
        list.after_id = page->next_after_id;
    } while (list.after_id);
    return true;
}

const char *queue_duration(struct cli *cli, int64_t duration_s)
{
    return arena_keep(cli->arena, duration_format(duration_s), g_free);
}

const char *queue_date(struct cli *cli, int64_t time_s)
{
    return arena_keep(cli->arena, date_format(time_s, cli->moment.zone), g_free);
}
