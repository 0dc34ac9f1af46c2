/* The table of Maui's and Moab's commands about reservations, and mrsvctl's choice of what to do.
 */
#include "cmd/lib/commands/maui/reservations.h"

static const struct option_spec setres_options[] = {
    {'s', "start", "TIME", START_HELP},
    {'e', "end", "TIME", "when it ends (default: never)"},
    {'d', "duration", "DURATION", DURATION_HELP},
    {'n', "name", "NAME", "its base name"},
    {'u', "user", "LIST", "admit these users"},
    {'g', "group", "LIST", "admit these groups"},
    {'a', "account", "LIST", "admit these accounts"},
    {'c', "class", "LIST", "admit these classes"},
    {'q', "qos", "LIST", "admit these QOS"},
    {'Q', "qos", "LIST", NULL},
    {'j', "job-attribute", "PREEMPTEE", "admit preemptible jobs"},
    {'f', "features", "LIST", "only nodes with these: a:b is both, a|b either"},
    {'p', "partition", "NAME", "only nodes in this partition"},
    {'r', "task", "SHAPE", TASK_HELP},
    {'x', "flags", "LIST", FLAGS_HELP},
    {'o', "owner", "TYPE:NAME", "its owner, such as GROUP:lab"},
    {'E', "exclusive", NULL, "refuse to overlap another reservation"},
    {'A', "charge", "ACCOUNT", NULL},
    {0},
};

static const struct option_spec mrsvctl_options[] = {
    {'c', "create", NULL, "make a reservation"},
    {'m', "modify", NULL, "change one"},
    {'r', "release", NULL, "release one"},
    {'q', "query", NULL, "describe one"},
    {'l', "list", NULL, "list their ids"},
    {'s', "start", "TIME", START_HELP},
    {'e', "end", "TIME", "when it ends (default: never)"},
    {'d', "duration", "DURATION", DURATION_HELP},
    {'n', "name", "NAME", "its base name"},
    {'a', "acl", "ACL", "whom it admits, such as USER==ann,GROUP==lab"},
    {'h', "hosts", "HOSTS", "a host list, or ALL"},
    {'t', "tasks", "N", "a number of tasks that must be free, or ALL"},
    {'f', "features", "LIST", "only nodes with these: a:b is both, a|b either"},
    {'p', "partition", "NAME", "only nodes in this partition"},
    {'R', "task", "SHAPE", TASK_HELP},
    {'F', "flags", "LIST", FLAGS_HELP},
    {'o', "owner", "TYPE:NAME", "its owner, such as GROUP:lab"},
    {'E', "exclusive", NULL, "refuse to overlap another reservation"},
    {'S', "charge", "aaccount=ACCOUNT", NULL},
    {0},
};

static const struct option_spec showres_options[] = {
    {'n', NULL, NULL, "list them by node"},
    {'s', NULL, NULL, "only count them"},
    {'r', NULL, NULL, "show the start as a time from now"},
    {'v', NULL, NULL, "show ACLs too"},
    {'g', NULL, NULL, NULL}, /* Every line is fit for grep already. */
    {0},
};

static bool list_ids(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const GPtrArray *views = list_reservations(cli, arguments->operands[0], false, error);
    for (unsigned i = 0; views && i < views->len; i++)
        cli_print(cli, "%s\n", ((const Waka__ReservationView *)views->pdata[i])->reservation->id);
    return views;
}

static bool run_mrsvctl(struct cli *cli, const struct arguments *arguments, GError **error)
{
    static const struct {
        const char *option;
        command_runner *run;
        size_t operands_max;
    } modes[] = {
        {"create", run_reservation_create, 0},
        {"modify", run_reservation_modify, SIZE_MAX},
        {"release", run_reservation_release, SIZE_MAX},
        {"query", run_diagnose_reservations, 1},
        {"list", list_ids, 1},
    };
    size_t chosen = 0;
    unsigned given = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++)
        if (option_given(arguments, modes[i].option)) {
            chosen = i;
            given++;
        }
    if (given != 1)
        return fail_usage(error, "give one of -c, -m, -r, -q and -l");
    if (arguments->n_operands > modes[chosen].operands_max)
        return fail_usage(error, "unexpected '%s'",
                          arguments->operands[modes[chosen].operands_max]);
    return modes[chosen].run(cli, arguments, error);
}

const struct command maui_reservation_commands[] = {
    {.name = "setres",
     .operands = "HOSTS|ALL|TASKS==n|TASKS>=n",
     .summary = "Make a reservation",
     .examples = "setres -u ann -s +12:00:00 -d 8:00:00:00 -f gpu ALL\n"
                 "setres -g lab -d 4:00:00 TASKS==16",
     .options = setres_options,
     .run = run_setres},
    {.name = "releaseres",
     .operands = "ID...",
     .summary = "Release reservations",
     .examples = "releaseres ann.1",
     .run = run_reservation_release},
    {.name = "showres",
     .operands = "[ID]",
     .summary = "List reservations, running jobs and booked starts",
     .examples = "showres\nshowres -n maintenance",
     .options = showres_options,
     .flags = COMMAND_STALE,
     .run = run_showres},
    {.name = "mrsvctl",
     .operands = "[CHANGE...] [ID]",
     .summary = "Make, change, release or describe a reservation",
     .details = CHANGES_HELP,
     .examples = "mrsvctl -c -a USER==ann -h n[1-4] -s now -d 2:00:00\n"
                 "mrsvctl -m duration+=1:00:00 ann.1\nmrsvctl -m -a USER+=bob ann.1",
     .options = mrsvctl_options,
     .run = run_mrsvctl},
    {.name = "mdiag -r",
     .operands = "[ID]",
     .summary = "Describe reservations",
     .examples = "mdiag -r",
     .flags = COMMAND_STALE,
     .run = run_diagnose_reservations},
    {.name = "mdiag -s",
     .operands = "[ID]",
     .summary = "Describe standing reservations",
     .examples = "mdiag -s",
     .flags = COMMAND_STALE,
     .run = run_diagnose_standing},
    {0},
};
