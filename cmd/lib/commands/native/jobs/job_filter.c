#include "cmd/lib/commands/native/jobs/job_filter.h"

#include "proto/base/idioms.h"
#include "sched/config/nodes.h"
#include "sched/model/job.h"
#include "sched/model/outcome.h"

static bool read_outcome(const char *word, bool of_runs, unsigned *outcomes, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (int outcome = of_runs ? OUTCOME(NONE) : OUTCOME(SUCCEEDED); outcome < OUTCOME_COUNT;
         outcome++) {
        const char *name = outcome ? outcome_name(outcome) : "requeued";
        if (g_ascii_strcasecmp(word, name) == 0) {
            *outcomes |= 1U << outcome;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", name);
    }
    return fail_usage(error, "--outcome: '%s' is not one of %s", word, known->str);
}

static bool read_outcomes(struct cli *cli, const char *list, bool of_runs, unsigned *outcomes,
                          GError **error)
{
    for (char **word = arena_words(cli->arena, g_strsplit(*list ? list : " ", ",", -1)); *word;
         word++)
        if (!read_outcome(g_strdelimit(g_strstrip(*word), "-", '_'), of_runs, outcomes, error))
            return false;
    return true;
}

bool job_filter_read(struct cli *cli, const struct arguments *arguments, bool of_runs,
                     struct job_filter *filter, GError **error)
{
    const char *nodes = option_value(arguments, "node");
    const char *name = option_value(arguments, "name");
    const char *outcomes = option_value(arguments, "outcome");
    *filter = (struct job_filter){0};
    if (nodes) {
        struct hostlist *list = hostlist_parse(nodes, error);
        if (!list) {
            g_prefix_error(error, "--node: ");
            return as_usage_error(error);
        }
        filter->nodes = arena_keep(cli->arena, list, (GDestroyNotify)hostlist_free);
    }
    if (name)
        filter->name =
            arena_keep(cli->arena, g_pattern_spec_new(kept(cli, g_utf8_make_valid(name, -1))),
                       (GDestroyNotify)g_pattern_spec_free);
    return !outcomes || read_outcomes(cli, outcomes, of_runs, &filter->outcomes, error);
}

static bool allows(const struct job_filter *filter, const char *name, Waka__Outcome outcome)
{
    return (!filter->name || g_pattern_spec_match_string(filter->name, name)) &&
           (!filter->outcomes ||
            ((unsigned)outcome < OUTCOME_COUNT && filter->outcomes & (1U << outcome)));
}

bool job_filter_allows(const struct job_filter *filter, const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    if (!allows(filter, job->spec->name, job_outcome(status)))
        return false;
    for (size_t i = 0; filter->nodes && !job_is_waiting(status) && i < status->n_shares; i++)
        if (!g_str_equal(status->shares[i]->node, GLOBAL_NODE) &&
            hostlist_matches(filter->nodes, status->shares[i]->node))
            return true;
    return !filter->nodes;
}

bool job_filter_allows_run(const struct job_filter *filter, const Waka__PastRun *run)
{
    if (!allows(filter, run->name, past_run_outcome(run)))
        return false;
    for (size_t i = 0; filter->nodes && i < run->n_nodes; i++)
        if (hostlist_matches(filter->nodes, run->nodes[i]))
            return true;
    return !filter->nodes;
}
