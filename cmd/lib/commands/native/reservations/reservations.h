/* The commands about reservations. The classic ones and the native ones give an option the same
 * long name, so one function reads it for all, whatever its letter. */
#pragma once

#include "cmd/lib/cli/cli.h"

typedef bool command_runner(struct cli *cli, const struct arguments *arguments, GError **error);

/* In create.c, modify.c, showres.c, reservations.c and list.c. */
command_runner run_setres, run_reservation_create;
command_runner run_reservation_modify, run_reservation_release;
command_runner run_showres;
command_runner run_diagnose_reservations, run_diagnose_standing;
command_runner run_reservation_list, run_reservation_show;

/* Every page, as Waka__ReservationView pointers. `id` may be NULL. */
GPtrArray *list_reservations(struct cli *cli, const char *id, bool with_history, GError **error);

/* Dates are typed in the cluster's zone and against its clock, so this asks for both. */
bool read_date(struct cli *cli, const char *text, int64_t *time_s, GError **error);
bool read_length(const char *text, int64_t *duration_s, GError **error);

/* --start, --end and --duration. */
bool read_timing(struct cli *cli, const struct arguments *arguments, Waka__Timing *timing,
                 GError **error);

/* The present or next occurrence, as the classic commands print it. */
struct countdown {
    const char *start, *end, *duration; /* From now. */
    const char *date;                   /* Of the start. */
};
struct countdown countdown_of(struct cli *cli, int64_t start_s, int64_t end_s);

/* The first of a view's occurrences. */
Waka__Span next_occurrence(const Waka__ReservationView *view);

/* What it holds, what of that is out of service, and what it lacks; the last is "" if nothing. */
const char *holdings_text(struct cli *cli, const Waka__Reservation *reservation);
const char *shortfall_text(struct cli *cli, const Waka__ReservationView *view);

json_t *reservation_json(struct cli *cli, const Waka__ReservationView *view);

/* Hands text to the command's arena. */
static inline const char *kept(struct cli *cli, char *text)
{
    return arena_keep(cli->arena, text, g_free);
}
