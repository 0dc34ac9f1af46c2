/* The commands about reservations. The classic ones and the native ones give an option the same
 * long name, so one function reads it for all, whatever its letter. */
#pragma once

#include "cmd/lib/cli/cli.h"

#define START_HELP "when it starts: now, +DURATION, HH:MM[_MO/DD] or YYYY-MM-DDTHH:MM"
#define DURATION_HELP "how long it lasts; with no start, it starts as soon as it is free"
#define TASK_HELP "one task, such as 'PROCS=2;MEM=512' or GRES=acusim:2 (default: a node)"
#define FLAGS_HELP "BYNAME, OWNERPREEMPT, DEDICATEDRESOURCE, IGNRSV, IGNJOBRSV, IGNSTATE"
#define CHANGES_HELP                                                                               \
    "A change is start, end, duration, hosts or acl, then =, += or -=, then a value.\n"            \
    "For an ACL, = replaces the entries of the types that it names."

command_runner run_setres, run_reservation_create;
command_runner run_reservation_modify, run_reservation_release;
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
