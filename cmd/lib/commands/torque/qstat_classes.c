/* qstat -Q, -q and -B: the classes and the cluster, as tables or with -f as attributes. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/torque/qstat.h"
#include "proto/base/idioms.h"

static const Waka__JobSummary *ask_for_summary(struct cli *cli, GError **error)
{
    const Waka__Reply *reply = cli_ask_verb(cli, job, summary, NOTHING, error);
    return reply ? reply->job->summary : NULL;
}

static const Waka__ClassSummary *find_class(const Waka__JobSummary *summary, const char *name,
                                            GError **error)
{
    for (size_t i = 0; i < summary->n_classes; i++)
        if (g_str_equal(summary->classes[i]->name, name))
            return summary->classes[i];
    return fail_null(error, UNKNOWN_CLASS, "there is no class '%s'", name);
}

bool qstat_check_class(struct cli *cli, const char *name, GError **error)
{
    const Waka__JobSummary *summary = ask_for_summary(cli, error);
    return summary && find_class(summary, name, error);
}

const char *qstat_size_text(struct cli *cli, const struct arguments *arguments, uint64_t size_mb)
{
    enum {
        MB_PER_GB = 1024,
        BYTES_PER_WORD = 8
    };
    if (option_given(arguments, "G"))
        return arena_printf(cli->arena, "%" PRIu64 "gb", (size_mb + MB_PER_GB - 1) / MB_PER_GB);
    if (option_given(arguments, "M"))
        return arena_printf(cli->arena, "%" PRIu64 "mw",
                            (size_mb + BYTES_PER_WORD - 1) / BYTES_PER_WORD);
    return describe_memory(cli, size_mb);
}

static uint64_t started(const Waka__ClassSummary *class)
{
    return class->running + class->suspended;
}

static uint64_t unstarted(const Waka__ClassSummary *class)
{
    return class->queued + class->held + class->waiting;
}

static const char *limit_text(struct cli *cli, uint64_t limit)
{
    return limit ? arena_printf(cli->arena, "%" PRIu64, limit) : "--";
}

static uint64_t total(const Waka__ClassSummary *class)
{
    return unstarted(class) + started(class) + class->exiting + class->completed;
}

static Waka__ClassSummary sum(const GPtrArray *classes)
{
    Waka__ClassSummary all = WAKA__CLASS_SUMMARY__INIT;
    for_each_pointer (const Waka__ClassSummary, class, classes) {
        all.queued += class->queued;
        all.held += class->held;
        all.waiting += class->waiting;
        all.running += started(class);
        all.exiting += class->exiting;
        all.completed += class->completed;
    }
    return all;
}

/* Que Run Hld Wat Trn Ext. */
static void print_counts(struct cli *cli, const Waka__ClassSummary *class)
{
    const uint64_t counts[] = {class->queued, started(class), class->held, class->waiting, 0,
                               class->exiting};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        cli_print(cli, " %5" PRIu64, counts[i]);
}

static void print_states(struct cli *cli, const GPtrArray *classes)
{
    cli_print(cli, "Queue              Max    Tot   Ena   Str   Que   Run   Hld   Wat   Trn   Ext T"
                   "   Cpt\n"
                   "----------------   ---   ----    --    --   ---   ---   ---   ---   ---   --- -"
                   "   ---\n");
    for_each_pointer (const Waka__ClassSummary, class, classes) {
        cli_print(cli, "%-16s %5" PRIu64 " %6" PRIu64 " %5s   yes", class->name, class->running_max,
                  total(class), class->disabled ? "no" : "yes");
        print_counts(cli, class);
        cli_print(cli, " %c %5" PRIu64 "\n", class->routes ? 'R' : 'E', class->completed);
    }
}

static void print_limits(struct cli *cli, const struct arguments *arguments,
                         const GPtrArray *classes)
{
    cli_print(cli,
              "\nserver: %s\n\n"
              "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
              "---------------- ------ -------- -------- ----  --- --- --  -----\n",
              cli->cluster_name ?: "");
    for_each_pointer (const Waka__ClassSummary, class, classes)
        cli_print(
            cli, "%-16s %6s    --    %8s %4s  %3" PRIu64 " %3" PRIu64 " %2s   %c R\n", class->name,
            class->memory_max_mb ? qstat_size_text(cli, arguments, class->memory_max_mb) : "--  ",
            class->walltime_max_s ? describe_hours(cli, class->walltime_max_s) : "--   ",
            limit_text(cli, class->nodes_max), started(class), unstarted(class),
            limit_text(cli, class->running_max), class->disabled ? 'D' : 'E');
    Waka__ClassSummary all = sum(classes);
    cli_print(cli, "%47s----- -----\n%47s%5" PRIu64 " %5" PRIu64 "\n", "", "", started(&all),
              unstarted(&all));
}

static void print_server(struct cli *cli, const GPtrArray *classes, bool paused)
{
    Waka__ClassSummary all = sum(classes);
    cli_print(cli,
              "Server             Max   Tot   Que   Run   Hld   Wat   Trn   Ext   Com Status\n"
              "----------------   ---   ---   ---   ---   ---   ---   ---   ---   --- ----------\n"
              "%-16s     0 %5" PRIu64,
              cli->cluster_name ?: "", total(&all));
    print_counts(cli, &all);
    cli_print(cli, " %5" PRIu64 " %s\n", all.completed, paused ? "Idle" : "Active");
}

static void print_count_attributes(struct cli *cli, const Waka__ClassSummary *class)
{
    cli_print(cli,
              "    total_jobs = %" PRIu64 "\n"
              "    state_count = Transit:0 Queued:%" PRIu64 " Held:%" PRIu64 " Waiting:%" PRIu64
              " Running:%" PRIu64 " Exiting:%" PRIu64 " Complete:%" PRIu64 "\n",
              total(class), class->queued, class->held, class->waiting, started(class),
              class->exiting, class->completed);
}

static void print_class_attributes(struct cli *cli, const Waka__ClassSummary *class)
{
    cli_print(cli, "Queue: %s\n    queue_type = %s\n", class->name,
              class->routes ? "Route" : "Execution");
    print_count_attributes(cli, class);
    if (class->running_max)
        cli_print(cli, "    max_running = %" PRIu64 "\n", class->running_max);
    if (class->memory_max_mb)
        cli_print(cli, "    resources_max.mem = %s\n", describe_memory(cli, class->memory_max_mb));
    if (class->nodes_max)
        cli_print(cli, "    resources_max.nodect = %" PRIu64 "\n", class->nodes_max);
    if (class->walltime_max_s)
        cli_print(cli, "    resources_max.walltime = %s\n",
                  describe_hours(cli, class->walltime_max_s));
    cli_print(cli, "    enabled = %s\n    started = True\n\n", class->disabled ? "False" : "True");
}

static void print_server_attributes(struct cli *cli, const GPtrArray *classes, bool paused)
{
    Waka__ClassSummary all = sum(classes);
    cli_print(cli, "Server: %s\n    server_state = %s\n    scheduling = %s\n",
              cli->cluster_name ?: "", paused ? "Idle" : "Active", paused ? "False" : "True");
    print_count_attributes(cli, &all);
    cli_print(cli, "\n");
}

/* Those that `destinations` name, as `CLASS[@SERVER]` or as `@SERVER` for all. */
static GPtrArray *choose_classes(struct cli *cli, const Waka__JobSummary *summary,
                                 const char *const *destinations, GError **error)
{
    GPtrArray *classes = arena_list(cli->arena);
    for (; *destinations; destinations++) {
        g_autofree char *name = g_strndup(*destinations, strcspn(*destinations, "@"));
        if (*name && !find_class(summary, name, error))
            return NULL;
        for (size_t i = 0; i < summary->n_classes; i++)
            if (!*name || g_str_equal(summary->classes[i]->name, name))
                g_ptr_array_add(classes, summary->classes[i]);
    }
    return classes;
}

bool qstat_print_classes(struct cli *cli, const struct arguments *arguments, GError **error)
{
    bool of_server = option_given(arguments, "B"), in_full = option_given(arguments, "f");
    const char *const all[] = {"", NULL};
    const Waka__JobSummary *summary = ask_for_summary(cli, error);
    const GPtrArray *classes =
        summary
            ? choose_classes(cli, summary,
                             arguments->n_operands && !of_server ? arguments->operands : all, error)
            : NULL;
    if (!classes)
        return false;
    if (of_server)
        (in_full ? print_server_attributes : print_server)(cli, classes, summary->paused);
    else if (option_given(arguments, "q"))
        print_limits(cli, arguments, classes);
    else if (!in_full)
        print_states(cli, classes);
    else
        for (unsigned i = 0; i < classes->len; i++)
            print_class_attributes(cli, classes->pdata[i]);
    return true;
}
