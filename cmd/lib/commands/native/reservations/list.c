/* waka reservation list and show. */
#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/job_json.h"
#include "cmd/lib/commands/native/reservations/reservations.h"
#include "proto/base/loops.h"
#include "sched/config/acl.h"
#include "sched/config/unit.h"
#include "sched/rules/reservation/describe.h"
#include "sched/text/dates.h"

static const char *state_of(const struct cli *cli, const Waka__ReservationView *view)
{
    if (!view->n_occurrences)
        return "ended";
    return view->occurrences[0]->start_s <= cli->moment.now_s ? "active" : "upcoming";
}

static json_t *share_json(const Waka__Share *share, uint32_t tasks)
{
    return json_pack("{ss sI sI sI so}", "node", share->node, "tasks", (json_int_t)tasks, "procs",
                     (json_int_t)share->resources->procs, "memory_mb",
                     (json_int_t)share->resources->memory_mb, "gres",
                     job_json_gres(share->resources->gres, share->resources->n_gres));
}

static json_t *history_json(const Waka__ReservationHistory *history)
{
    json_t *changes = json_array();
    for (size_t i = 0; i < history->n_changes; i++) {
        const Waka__ReservationChange *change = history->changes[i];
        json_array_append_new(changes,
                              json_pack("{sI ss? ss ss}", "time_s", (json_int_t)change->time_s,
                                        "actor", *change->actor ? change->actor : NULL, "cause",
                                        change->cause, "effect", change->effect));
    }
    return changes;
}

static json_t *terms_json(struct cli *cli, const Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    json_t *shares = json_array();
    for (size_t i = 0; i < reservation->n_shares; i++)
        json_array_append_new(shares, share_json(reservation->shares[i], view->share_tasks[i]));
    json_t *acl = json_array();
    for (size_t i = 0; reservation->acl && i < reservation->acl->n_entries; i++)
        json_array_append_new(acl,
                              json_text(kept(cli, acl_entry_format(reservation->acl->entries[i]))));
    g_auto(GStrv) flags =
        g_strsplit(kept(cli, reservation_flags_format(reservation->flags)), ",", -1);
    Waka__Span next = next_occurrence(view);

    return json_pack("{ss sb sI so ss sI sI sI sI so so ss? so ss so}", "name", reservation->name,
                     "standing", reservation->standing, "start_s", (json_int_t)next.start_s,
                     "end_s", json_if_set(next.end_s), "window",
                     kept(cli, window_describe(reservation->window, cli->moment.zone)), "nodes",
                     (json_int_t)view->nodes, "tasks", (json_int_t)view->tasks, "procs",
                     (json_int_t)view->procs, "tasks_short", (json_int_t)reservation->tasks_short,
                     "nodes_down", json_texts(view->nodes_down, view->n_nodes_down), "acl", acl,
                     "owner",
                     reservation->owner ? kept(cli, acl_format_owner(reservation->owner)) : NULL,
                     "flags", json_texts(flags, g_strv_length(flags)), "task",
                     kept(cli, task_format(reservation->selection->task)), "shares", shares);
}

json_t *reservation_json(struct cli *cli, const Waka__ReservationView *view)
{
    json_t *object =
        json_pack("{ss ss}", "id", view->reservation->id, "state", state_of(cli, view));
    if (view->reservation->window)
        json_object_update_new(object, terms_json(cli, view));
    if (view->history)
        json_object_set_new(object, "history", history_json(view->history));
    return object;
}

static void print_json(struct cli *cli, const GPtrArray *views)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < views->len; i++)
        json_array_append_new(list, reservation_json(cli, views->pdata[i]));
    cli_print_json(cli, list);
}

static const char *admitted_text(struct cli *cli, const Waka__Reservation *reservation)
{
    const char *acl = kept(cli, acl_format(reservation->acl));
    return *acl ? acl : "nobody";
}

static void print_table(struct cli *cli, const GPtrArray *views)
{
    struct table *table = table_new(cli, "ID STATE ~WHEN >PROCS ~HOLDS ~ADMITS ~SHORTFALL");
    for_each_pointer (const Waka__ReservationView, view, views) {
        const Waka__Reservation *reservation = view->reservation;
        table_cell(table, "%s", reservation->id);
        table_cell(table, "%s", state_of(cli, view));
        table_cell(table, "%s", kept(cli, window_describe(reservation->window, cli->moment.zone)));
        table_cell(table, "%" PRIu64, view->procs);
        table_cell(table, "%s", holdings_text(cli, reservation));
        table_cell(table, "%s", admitted_text(cli, reservation));
        table_cell(table, "%s", shortfall_text(cli, view));
    }
    table_print(table);
}

bool run_reservation_list(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const GPtrArray *views = list_reservations(cli, NULL, false, error);
    if (views)
        (cli->json ? print_json : print_table)(cli, views);
    return views;
}

static void print_field(struct cli *cli, const char *label, const char *text)
{
    if (*text)
        cli_print(cli, "  %-10s %s\n", label, text);
}

static void print_terms(struct cli *cli, const Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    print_field(cli, "made by", reservation->standing ? "the configuration" : reservation->creator);
    print_field(cli, "allowance", reservation->allowance);
    print_field(cli, "when", kept(cli, window_describe(reservation->window, cli->moment.zone)));
    print_field(cli, "holds", holdings_text(cli, reservation));
    print_field(cli, "size",
                arena_printf(cli->arena, "nodes: %u, processors: %" PRIu64 ", tasks: %u of %s",
                             view->nodes, view->procs, view->tasks,
                             kept(cli, task_format(reservation->selection->task))));
    print_field(cli, "shortfall", shortfall_text(cli, view));
    print_field(cli, "admits", admitted_text(cli, reservation));
    print_field(cli, "owner",
                reservation->owner ? kept(cli, acl_format_owner(reservation->owner)) : "");
    print_field(cli, "flags", kept(cli, reservation_flags_format(reservation->flags)));
}

static void print_history(struct cli *cli, const Waka__ReservationHistory *history)
{
    cli_print(cli, "  history\n");
    for (size_t i = 0; i < history->n_changes; i++) {
        const Waka__ReservationChange *change = history->changes[i];
        cli_print(cli, "    %s  %s%s%s: %s\n",
                  kept(cli, date_format_iso(change->time_s, cli->moment.zone)), change->cause,
                  *change->actor ? " by " : "", change->actor, change->effect);
        if (i == 0 && history->forgotten)
            cli_print(cli, "    (%u changes are no longer kept)\n", history->forgotten);
    }
}

bool run_reservation_show(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const GPtrArray *views = list_reservations(cli, arguments->operands[0], true, error);
    if (views && cli->json)
        print_json(cli, views);
    for (unsigned i = 0; views && !cli->json && i < views->len; i++) {
        const Waka__ReservationView *view = views->pdata[i];
        cli_print(cli, "%s%s (%s)\n", i ? "\n" : "", view->reservation->id, state_of(cli, view));
        if (view->reservation->window)
            print_terms(cli, view);
        print_history(cli, view->history);
    }
    return views;
}
