/* qstat -Q, -q and -B. */
#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/jobs.h"

const Waka__JobSummary *ask_for_summary(struct cli *cli, GError **error)
{
    Waka__Nothing nothing = WAKA__NOTHING__INIT;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, summary, &nothing);
    const Waka__Reply *reply = cli_ask(cli, job, &request, error);
    return reply ? reply->job->summary : NULL;
}

const Waka__ClassSummary *find_class(const Waka__JobSummary *summary, const char *name,
                                     GError **error)
{
    for (size_t i = 0; i < summary->n_classes; i++)
        if (g_str_equal(summary->classes[i]->name, name))
            return summary->classes[i];
    (void)fail(error, UNKNOWN_CLASS, "there is no class '%s'", name);
    return NULL;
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
    for (unsigned i = 0; i < classes->len; i++) {
        const Waka__ClassSummary *class = classes->pdata[i];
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
    for (unsigned i = 0; i < classes->len; i++) {
        const Waka__ClassSummary *class = classes->pdata[i];
        cli_print(cli, "%-16s %5" PRIu64 " %6" PRIu64 " %5s   yes", class->name, class->running_max,
                  total(class), class->disabled ? "no" : "yes");
        print_counts(cli, class);
        cli_print(cli, " %c %5" PRIu64 "\n", class->routes ? 'R' : 'E', class->completed);
    }
}

static void print_limits(struct cli *cli, const GPtrArray *classes)
{
    cli_print(cli,
              "\nserver: %s\n\n"
              "Queue            Memory CPU Time Walltime Node  Run Que Lm  State\n"
              "---------------- ------ -------- -------- ----  --- --- --  -----\n",
              cli->cluster_name ?: "");
    for (unsigned i = 0; i < classes->len; i++) {
        const Waka__ClassSummary *class = classes->pdata[i];
        cli_print(cli, "%-16s %6s    --    %8s %4s  %3" PRIu64 " %3" PRIu64 " %2s   %c R\n",
                  class->name,
                  class->memory_max_mb ? memory_text(cli, class->memory_max_mb) : "--  ",
                  class->walltime_max_s ? hours_text(cli, class->walltime_max_s) : "--   ",
                  limit_text(cli, class->nodes_max), started(class), unstarted(class),
                  limit_text(cli, class->running_max), class->disabled ? 'D' : 'E');
    }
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

bool print_class_view(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (option_given(arguments, "f") || option_given(arguments, "x"))
        return fail_usage(error,
                          "-f and -x are only for jobs; waka config show prints the classes");
    const Waka__JobSummary *summary = ask_for_summary(cli, error);
    if (!summary)
        return false;
    bool named = arguments->n_operands && !option_given(arguments, "B");
    GPtrArray *classes = new_list(cli);
    for (size_t i = 0; i < (named ? arguments->n_operands : summary->n_classes); i++) {
        const Waka__ClassSummary *class =
            named ? find_class(summary, arguments->operands[i], error) : summary->classes[i];
        if (!class)
            return false;
        g_ptr_array_add(classes, (void *)class);
    }

    if (option_given(arguments, "B"))
        print_server(cli, classes, summary->paused);
    else if (option_given(arguments, "Q"))
        print_states(cli, classes);
    else
        print_limits(cli, classes);
    return true;
}
