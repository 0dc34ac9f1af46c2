/* Runs a scenario's commands, and gives them its files, its users and its cluster. */
#include "cmd/lib/sim/play.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/lib/cli/registry.h"
#include "proto/base/idioms.h"

#define HOST "head"

struct shell {
    struct play *play;
    Waka__Caller caller;
};

struct command_result {
    bool failed;
    GString *output; /* Both streams. */
};

static GBytes *read_file(void *data, const char *name, size_t size_max, GError **error)
{
    const struct shell *shell = data;
    if (!name)
        return g_bytes_new_static("", 0);
    g_autofree char *path = scenario_path(name);
    const GString *file = g_hash_table_lookup(shell->play->scenario->files, path);
    if (file)
        return g_bytes_new(file->str, file->len);
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_NOENT, "%s: the scenario has no such file", name);
    return NULL;
}

static const Waka__Reply *call(void *data, const Waka__Request *request, GError **error)
{
    struct shell *shell = data;
    struct play *play = shell->play;
    const Waka__Reply *reply = play->breakdown ? NULL
                                               : sim_cluster_call(play->cluster, &shell->caller,
                                                                  request, &play->breakdown);
    if (!reply)
        g_propagate_error(error, g_error_copy(play->breakdown));
    return reply;
}

/* The command line takes any other name for `waka` itself. */
static bool is_program(struct cli *outer, const char *name)
{
    cli_scoped(cli, outer);
    return *name && !strchr(name, ' ') && commands_under(cli, name)->len;
}

static int run_words(struct play *play, const char *user, char *const *words, FILE *stream)
{
    if (!is_program(play->cli, words[0])) {
        (void)fprintf(stream, "%s: there is no such command\n", words[0]);
        return 2;
    }
    char **groups =
        g_hash_table_lookup(play->scenario->groups, user) ?: (char *[]){(char *)user, NULL};
    struct shell shell = {play, WAKA__CALLER__INIT};
    shell.caller.origin = ORIGIN(REPLICA_HOST);
    shell.caller.user = (char *)user;
    shell.caller.group = groups[0];
    shell.caller.n_groups = g_strv_length(groups);
    shell.caller.groups = groups;
    shell.caller.host = HOST;
    struct cli setup = {.out = stream,
                        .err = stream,
                        .user = user,
                        .host = HOST,
                        .commands = play->cli->commands,
                        .dialects = play->cli->dialects,
                        .directory = "/",
                        .moment = {play->cluster->now_s, play->scenario->start.zone},
                        .is_simulated = true,
                        .data = &shell,
                        .read = read_file,
                        .call = call};
    return cli_run(&setup, words);
}

static char **words_of(const struct step *step, uint64_t round)
{
    g_autofree char *number = g_strdup_printf("%" PRIu64, round);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (char **word = step->words; *word; word++) {
        g_autoptr(GString) text = g_string_new(*word);
        if (step->repeats)
            g_string_replace(text, "{}", number, 0);
        g_strv_builder_add(words, text->str);
    }
    return g_strv_builder_end(words);
}

static void run_round(struct play *play, const struct step *step, uint64_t round,
                      struct command_result *result)
{
    g_auto(GStrv) words = words_of(step, round);
    if (play->verbose) {
        g_autofree char *typed = g_strjoinv(" ", words);
        cli_print(play->cli, "%-9s %s$ %s\n", play_time(play, step->time_s), step->user, typed);
    }
    char *output = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&output, &size);
    bool failed = run_words(play, step->user, words, stream) != 0;
    (void)fclose(stream);
    if (play->verbose)
        cli_print(play->cli, "%s", output);
    g_string_append(result->output, output);
    free(output);

    result->failed |= failed;
    for (char **word = words; failed && *word; word++)
        g_hash_table_add(play->refused_words, g_strdup(*word));
}

static void judge_result(struct play *play, const struct step *step, struct command_result result)
{
    struct arena *arena = play->cli->arena;
    g_autofree char *got = g_strdup_printf("%s: %s", result.failed ? "a refusal" : "success",
                                           g_strchomp(result.output->str));
    if (result.failed && !step->expectations->len)
        play_fail(play, step->line, arena_printf(arena, "%s to succeed", step->words[0]), got);
    for_each_pointer (const struct expectation, expectation, step->expectations) {
        bool refusal = expectation->kind == EXPECT_REFUSED;
        if (refusal != result.failed || !strcasestr(result.output->str, expectation->text))
            play_fail(play, expectation->line,
                      arena_printf(arena, "%s that prints \"%s\"",
                                   refusal ? "a refusal" : "success", expectation->text),
                      got);
    }
}

bool play_command(struct play *play, const struct step *step, GError **error)
{
    g_autoptr(GString) output = g_string_new(NULL);
    struct command_result result = {.output = output};
    play->job_log->runs_s = step->runs_s;
    for (uint64_t round = 1; round <= MAX(step->repeats, 1) && !play->breakdown; round++)
        run_round(play, step, round, &result);
    if (play->breakdown)
        return fail_with(error, play->breakdown);
    judge_result(play, step, result);
    return true;
}
