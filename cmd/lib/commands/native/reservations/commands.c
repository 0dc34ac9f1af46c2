/* The table of `waka reservation` commands. */
#include "cmd/lib/commands/native/reservations/reservations.h"

static const struct option_spec create_options[] = {
    {'s', "start", "TIME", START_HELP},
    {'e', "end", "TIME", "when it ends (default: never)"},
    {'d', "duration", "DURATION", DURATION_HELP},
    {'n', "name", "NAME", "its base name"},
    {0, "hosts", "HOSTS", "a host list, or ALL"},
    {'t', "tasks", "N", "a number of tasks that must be free"},
    {0, "task", "SHAPE", TASK_HELP},
    {'f', "features", "LIST", "only nodes with these: a,b is both, a|b either"},
    {'p', "partition", "NAME", "only nodes in this partition"},
    {'u', "user", "LIST", "admit these users"},
    {'g', "group", "LIST", "admit these groups"},
    {0, "acl", "ACL", "admit these, such as CLASS==debug,DURATION<=15:00*"},
    {0, "owner", "TYPE:NAME", "its owner, such as GROUP:lab"},
    {0, "flags", "LIST", FLAGS_HELP},
    {0},
};

const struct command reservation_commands[] = {
    {.name = "waka reservation list",
     .summary = "List reservations, with what each holds and lacks",
     .examples = "waka reservation list",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_reservation_list},
    {.name = "waka reservation show",
     .operands = "ID",
     .summary = "Show a reservation and its history, even if it has ended",
     .examples = "waka reservation show maintenance",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = run_reservation_show},
    {.name = "waka reservation create",
     .summary = "Reserve nodes, parts of nodes or licences",
     .details =
         "Its nodes are fixed when it is made. Named hosts with a start are taken whatever is\n"
         "on them; a number of tasks must be free. It needs ADMIN2, or an allowance.",
     .examples =
         "waka reservation create -n maintenance --hosts ALL -s 2027-03-02T08:00 -d 4:00:00\n"
         "waka reservation create -u ann -f gpu --tasks 4 -d 2:00:00:00",
     .options = create_options,
     .flags = COMMAND_JSON,
     .run = run_reservation_create},
    {.name = "waka reservation modify",
     .operands = "ID CHANGE...",
     .summary = "Change a reservation's window, hosts or ACL",
     .details = CHANGES_HELP,
     .examples = "waka reservation modify maintenance end+=1:00:00\n"
                 "waka reservation modify course hosts-=n7 user+=bob",
     .flags = COMMAND_JSON,
     .run = run_reservation_modify},
    {.name = "waka reservation release",
     .operands = "ID...",
     .summary = "End reservations now",
     .examples = "waka reservation release maintenance.1",
     .run = run_reservation_release},
    {0},
};
