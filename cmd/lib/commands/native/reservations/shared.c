/* Listing reservations and reading their times, for every command that does. */
#include "cmd/lib/commands/native/reservations/reservations.h"

#include "proto/base/idioms.h"
#include "sched/rules/reservation/describe.h"
#include "sched/text/dates.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

GPtrArray *list_reservations(struct cli *cli, const char *id, bool with_history, GError **error)
{
    GPtrArray *views = arena_list(cli->arena);
    Waka__ListReservations list = WAKA__LIST_RESERVATIONS__INIT;
    list.id = (char *)id ?: "";
    list.with_history = with_history;
    do {
        const Waka__Reply *reply = cli_ask_verb(cli, reservation, list, &list, error);
        if (!reply)
            return NULL;
        const Waka__ReservationPage *page = reply->reservation->list;
        for (size_t i = 0; i < page->n_reservations; i++)
            g_ptr_array_add(views, page->reservations[i]);
        list.after_id = page->next_after_id;
    } while (*list.after_id);
    return views;
}

bool read_date(struct cli *cli, const char *text, int64_t *time_s, GError **error)
{
    if (!date_parse(text, cli->moment, time_s, error))
        return as_usage_error(error);
    return cli_ask_time(cli, error) &&
           (date_parse(text, cli->moment, time_s, error) || as_usage_error(error));
}

bool read_length(const char *text, int64_t *duration_s, GError **error)
{
    if (!duration_parse(text + (*text == '+'), duration_s, error))
        return as_usage_error(error);
    return *duration_s > 0 || fail_usage(error, "a duration must be more than 0");
}

bool read_timing(struct cli *cli, const struct arguments *arguments, Waka__Timing *timing,
                 GError **error)
{
    const char *start = option_value(arguments, "start");
    const char *end = option_value(arguments, "end");
    const char *duration = option_value(arguments, "duration");
    timing->starts_now = start && g_ascii_strcasecmp(start, "now") == 0;
    return (!duration || read_length(duration, &timing->duration_s, error)) &&
           (!start || timing->starts_now || read_date(cli, start, &timing->start_s, error)) &&
           (!end || read_date(cli, end, &timing->end_s, error));
}

struct countdown countdown_of(struct cli *cli, int64_t start_s, int64_t end_s)
{
    int64_t now_s = cli->moment.now_s;
    return (struct countdown){
        .start = kept(cli, duration_format(start_s - now_s)),
        .end = kept(cli, duration_format(end_s ? end_s - now_s : DURATION_INFINITE_S)),
        .duration = kept(cli, duration_format(end_s ? end_s - start_s : DURATION_INFINITE_S)),
        .date = kept(cli, date_format(start_s, cli->moment.zone)),
    };
}

Waka__Span next_occurrence(const Waka__ReservationView *view)
{
    if (view->n_occurrences)
        return *view->occurrences[0];
    /* Its time is up, and the leader is about to remove it. */
    return (Waka__Span){.start_s = view->reservation->window->start_s,
                        .end_s = view->reservation->window->end_s};
}

const char *holdings_text(struct cli *cli, const Waka__Reservation *reservation)
{
    return kept(cli, shares_describe((struct shares){reservation->n_shares, reservation->shares}));
}

const char *shortfall_text(struct cli *cli, const Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    GString *text = g_string_new(NULL);
    if (reservation->tasks_short)
        g_string_printf(text, "%u of %u tasks short", reservation->tasks_short,
                        reservation->selection->task_count);
    else if (!reservation->n_shares)
        g_string_assign(text, "no node matches");
    if (view->n_nodes_down)
        g_string_append_printf(text, "%s%s out of service", text->len ? "; " : "",
                               kept(cli, hostlist_compress((const char *const *)view->nodes_down,
                                                           view->n_nodes_down)));
    return kept(cli, g_string_free(text, FALSE));
}
