/* Targets for what people write. */
#include "cmd/lib/sim/play.h"
#include "cmd/lib/sim/trace.h"
#include "sched/text/hostlist.h"
#include "tests/fuzz/sandbox.h"
#include "tests/fuzz/targets.h"

/* Past these, an input is read but not acted on, because that may rightly take long. */
enum {
    NAMES_MAX = 64,
    COMMANDS_MAX = 100,
    PLAYED_S_MAX = 30 * 24 * 60 * 60,
};

#define run(draft, input, ...) sandbox_run(draft, input, (char *[]){__VA_ARGS__, NULL})

void fuzz_config(GBytes *input)
{
    struct draft *draft = sandbox_begin();
    if (run(draft, input, "waka", "config", "check", "--json", "input") == 0 &&
        (run(draft, input, "waka", "config", "apply", "input") == 0 ||
         run(draft, input, "waka", "config", "apply", "--force", "input") == 0)) {
        run(draft, input, "showconfig", "-v");
        run(draft, input, "waka", "config", "log");
        run(draft, input, "waka", "quota");
    }
    sandbox_end(draft);
}

/* Quota sets are part of the configuration, but deserve a corpus of their own. */
void fuzz_quotas(GBytes *input)
{
    struct draft *draft = sandbox_begin();
    if (run(draft, input, "waka", "config", "apply", "--force", "input") == 0)
        run(draft, input, "qquota");
    sandbox_end(draft);
}

void fuzz_slurm(GBytes *input)
{
    struct draft *draft = sandbox_begin();
    run(draft, input, "waka", "import", "slurm", "input");
    run(draft, input, "waka", "import", "slurm-usage", "input");
    sandbox_end(draft);
}

void fuzz_torque(GBytes *input)
{
    struct draft *draft = sandbox_begin();
    run(draft, input, "waka", "import", "torque", "input");
    sandbox_end(draft);
}

void fuzz_directives(GBytes *input)
{
    struct draft *draft = sandbox_begin();
    if (run(draft, input, "waka", "submit", "--check", "input") == 0 &&
        run(draft, input, "qsub", "input") == 0)
        run(draft, input, "qstat", "-f", "5");
    sandbox_end(draft);
}

/* A command to a line, with its resource lists, dates, ACLs and the like. */
void fuzz_commands(GBytes *input)
{
    g_autofree char *text = text_of(input);
    g_auto(GStrv) lines = g_strsplit(text, "\n", COMMANDS_MAX);
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    struct draft *draft = sandbox_begin();
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = NULL;
        if (g_shell_parse_argv(*line, NULL, &words, NULL))
            sandbox_run(draft, nothing, words);
    }
    sandbox_end(draft);
}

static void check_names(const struct hostlist *list, char **names)
{
    for (char **name = names; *name; name++)
        g_assert_true(hostlist_matches(list, *name));
    g_autofree char *compressed =
        hostlist_compress((const char *const *)names, g_strv_length(names));
    g_auto(GStrv) again = hostlist_expand(compressed, NULL);
    g_assert_cmpstrv(again, names);
}

void fuzz_hostlists(GBytes *input)
{
    g_autofree char *text = text_of(input);
    g_autoptr(Hostlist) list = hostlist_parse(text, NULL);
    if (!list)
        return;
    hostlist_matches(list, "compute-0-12.example.org");
    hostlist_matched_in_maui(list, "n1");
    g_auto(GStrv) names = hostlist_expand(text, NULL);
    if (names && g_strv_length(names) <= NAMES_MAX)
        check_names(list, names);
}

void fuzz_traces(GBytes *input)
{
    g_autoptr(Arena) arena = arena_new();
    const struct trace *trace = trace_parse(arena, "input", input, 0, NULL);
    for (unsigned i = 0; trace && i < trace->jobs->len; i++) {
        const struct trace_job *job = &g_array_index(trace->jobs, struct trace_job, i);
        g_assert_true(job->procs > 0 && job->procs <= trace->procs);
        g_assert_true(job->run_s > 0 && job->run_s <= job->estimate_s);
        g_assert_cmpint(job->submit_s, >=, i ? job[-1].submit_s : 0);
    }
}

static bool is_small(const struct scenario *scenario)
{
    uint64_t names = 0, commands = 0;
    for (unsigned i = 0; i < scenario->steps->len; i++) {
        const struct step *step = scenario->steps->pdata[i];
        names += step->hosts ? g_strv_length(step->hosts) : 0;
        commands += MAX(step->repeats, 1);
        for (char **word = step->words; word && *word; word++)
            if (g_str_has_prefix(*word, "-t"))
                return false; /* An array may have a million members. */
    }
    return names <= NAMES_MAX && commands <= COMMANDS_MAX &&
           scenario->last_s - scenario->start.now_s <= PLAYED_S_MAX;
}

/* Its expectations may fail, but no invariant may. */
void fuzz_scenarios(GBytes *input)
{
    g_autoptr(Arena) arena = arena_new();
    const struct scenario *scenario = scenario_parse(arena, "input", input, NULL);
    if (!scenario || !is_small(scenario))
        return;
    struct cli cli = sandbox_cli();
    cli.arena = arena;
    const GArray *failures = play_scenario(&cli, scenario, false, NULL)->failures;
    for (unsigned i = 0; i < failures->len; i++) {
        const char *got = g_array_index(failures, struct failure, i).got;
        if (strstr(got, "an invariant is broken") || strstr(got, "keeps changing its plan"))
            g_error("%s", got);
    }
}
