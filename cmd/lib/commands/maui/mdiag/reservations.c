/* mdiag -r and -s. */
#include <inttypes.h>

#include "cmd/lib/commands/maui/reservations.h"
#include "proto/base/loops.h"
#include "sched/config/acl.h"
#include "sched/config/unit.h"
#include "sched/rules/reservation/describe.h"

static void print_if_any(struct cli *cli, const char *label, const char *text)
{
    if (*text)
        cli_print(cli, "    %s %s\n", label, text);
}

static void print_attributes(struct cli *cli, const Waka__Reservation *reservation)
{
    const Waka__Selection *selection = reservation->selection;
    cli_print(cli, "    Attributes (Holds='%s'", holdings_text(cli, reservation));
    if (reservation->standing && *selection->hosts)
        cli_print(cli, "  HostList='%s'", selection->hosts);
    for (size_t i = 0; i < selection->n_features; i++)
        cli_print(cli, "  Feature='%s'", selection->features[i]);
    cli_print(cli, ")\n");
    if (reservation->standing)
        cli_print(cli, "    SRAttributes (TaskCount: %u  Window: %s)\n", selection->task_count,
                  kept(cli, window_describe(reservation->window, cli->moment.zone)));
}

static void print_reservation(struct cli *cli, const Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    Waka__Span next = next_occurrence(view);
    struct countdown times = countdown_of(cli, next.start_s, next.end_s);
    cli_print(cli, "%-20s %10s %3s %11s %11s %11s %4u %4u %4" PRIu64 "\n", reservation->id, "User",
              *reservation->selection->partition ? reservation->selection->partition : "ALL",
              times.start, times.end, times.duration, view->nodes, view->tasks, view->procs);

    const char *flags = kept(cli, reservation_flags_format(reservation->flags));
    if (reservation->standing)
        flags = arena_printf(cli->arena, "STANDINGRSV%s%s", *flags ? "," : "", flags);
    print_if_any(cli, "Flags:", flags);
    cli_print(cli, "    ACL: RSV==%s= %s\n", reservation->id,
              kept(cli, acl_format(reservation->acl)));
    cli_print(cli, "    CL:  RSV==%s\n", reservation->id);
    print_if_any(
        cli, "Owner:", reservation->owner ? kept(cli, acl_format_owner(reservation->owner)) : "");
    print_if_any(cli, "Task Resources:", kept(cli, task_format(reservation->selection->task)));
    print_attributes(cli, reservation);
    print_if_any(cli, "WARNING:", shortfall_text(cli, view));
}

static bool diagnose(struct cli *cli, const char *id, bool only_standing, GError **error)
{
    const GPtrArray *views = list_reservations(cli, id, false, error);
    if (!views)
        return false;
    cli_print(cli, "Diagnosing %sReservations\n", only_standing ? "Standing " : "");
    const char *format = "%-20s %10s %3s %11s %11s %11s %4s %4s %4s\n";
    cli_print(cli, format, "ResID", "Type", "Par", "StartTime", "EndTime", "Duration", "Node",
              "Task", "Proc");
    cli_print(cli, format, "-----", "----", "---", "---------", "-------", "--------", "----",
              "----", "----");
    for_each_pointer (const Waka__ReservationView, view, views)
        if (view->reservation->standing || !only_standing)
            print_reservation(cli, view);
    return true;
}

bool run_diagnose_reservations(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *id = arguments->operands[0];
    return diagnose(cli, g_strcmp0(id, "ALL") == 0 ? NULL : id, false, error);
}

bool run_diagnose_standing(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return diagnose(cli, arguments->operands[0], true, error);
}
