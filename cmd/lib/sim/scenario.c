#include "cmd/lib/sim/scenario.h"

#include "cmd/lib/sim/lexer.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/resource/gres.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

#define DEFAULT_START_S 1803859200 /* Monday 2027-03-01T00:00 UTC */
#define AMPLE_MEMORY_MB (1 << 24)
#define REPEATS_MAX 100000

struct scenario_parser {
    struct scenario *scenario;
    struct lexer words;
    unsigned line;
    GPtrArray *setup;          /* The steps that come before any `at` line. */
    struct step *last_command; /* Of the last `at` line, if that was a command. */
    GString *file;             /* Whose lines are being read. */
};

static struct step *add_step(struct scenario_parser *parser, GPtrArray *steps, enum step_kind kind)
{
    struct step *step = arena_struct(parser->words.arena, struct step, kind, parser->line,
                                     parser->scenario->start.now_s, .user = "root", .runs_s = -1,
                                     .expectations = arena_list(parser->words.arena));
    g_ptr_array_add(steps, step);
    return step;
}

static bool parse_time(struct scenario_parser *parser, int64_t *time_s, GError **error)
{
    if (!take_time(&parser->words, time_s, error))
        return false;
    parser->scenario->last_s = MAX(parser->scenario->last_s, *time_s);
    return true;
}

/* The cluster */

static bool parse_clock(struct scenario_parser *parser, GError **error)
{
    struct lexer *words = &parser->words;
    const char *date = take_word(words);
    const char *zone_name = *words->rest ? take_word(words) : "UTC";
    GTimeZone *zone = g_time_zone_new_identifier(zone_name);
    if (!zone)
        return fail(error, INVALID, "'%s' is not a time zone such as America/New_York", zone_name);
    words->start.zone = arena_keep(words->arena, zone, (GDestroyNotify)g_time_zone_unref);
    if (!date_parse(date, words->start, &words->start.now_s, error))
        return false;
    parser->scenario->start = words->start;
    return take_end(words, error);
}

static bool parse_node_word(struct arena *arena, char *word, Waka__Register *claim, GError **error)
{
    const char *value = strchr(word, '=');
    if (!value) {
        arena_append(arena, claim, features, word);
        return true;
    }
    if (g_ascii_strncasecmp(word, "mem=", 4) == 0)
        return size_parse(value + 1, BARE_MEGABYTES, &claim->resources->memory_mb, error);

    guint64 count;
    bool counted = g_ascii_string_to_unsigned(value + 1, 10, 0, INT32_MAX, &count, NULL);
    if (counted && g_ascii_strncasecmp(word, "np=", 3) == 0) {
        claim->resources->procs = (uint32_t)count;
        return true;
    }
    Waka__Gres *gpus =
        counted
            ? gres_parse(arena,
                         arena_printf(arena, "%.*s:%s", (int)(value - word), word, value + 1), NULL)
            : NULL;
    if (!gpus || !gres_counts_as(gpus->name, GRES_GPUS))
        return fail(error, INVALID, "'%s' is not np=N, mem=SIZE, gpus=N, gpus:TYPE=N or a feature",
                    word);
    if (count)
        arena_append(arena, claim->resources, gres, gpus);
    return true;
}

static bool parse_nodes(struct lexer *words, struct step *step, GError **error)
{
    step->kind = STEP_NODES;
    step->claim = arena_message(words->arena, waka__register);
    step->claim->spool_id = "simulated";
    step->claim->resources = arena_message(words->arena, waka__resources);
    step->claim->resources->procs = 1;
    step->claim->resources->memory_mb = AMPLE_MEMORY_MB;
    if (!take_list(words, &step->hosts, error))
        return false;
    while (*words->rest)
        if (!parse_node_word(words->arena, take_word(words), step->claim, error))
            return false;
    return true;
}

static bool parse_user(struct scenario_parser *parser, GError **error)
{
    char *user = take_word(&parser->words);
    char *group = take_word(&parser->words);
    if (g_ascii_strncasecmp(group, "group=", 6) != 0 || !group[6])
        return fail(error, INVALID, "write it as: user NAME group=GROUP[,GROUP...]");
    g_hash_table_insert(parser->scenario->groups, user,
                        arena_words(parser->words.arena, g_strsplit(group + 6, ",", -1)));
    return take_end(&parser->words, error);
}

char *scenario_path(const char *name)
{
    return g_canonicalize_filename(name, "/");
}

static void free_file(void *file)
{
    g_string_free(file, TRUE);
}

static bool parse_file(struct scenario_parser *parser, GError **error)
{
    const char *name;
    if (!take_name(&parser->words, "the file's name", &name, error))
        return false;
    parser->file = g_string_new(NULL);
    if (!g_hash_table_insert(parser->scenario->files, scenario_path(name), parser->file))
        return fail(error, INVALID, "there is a file %s already", name);
    if (g_str_equal(name, SCENARIO_CONFIG)) {
        static char *apply[] = {"waka", "config", "apply", SCENARIO_CONFIG, NULL};
        add_step(parser, parser->setup, STEP_COMMAND)->words = apply;
    }
    return take_end(&parser->words, error);
}

/* What happens */

static bool parse_command(struct lexer *words, struct step *step, GError **error)
{
    for (bool parsed = true; parsed;) {
        if (take_keyword(words, "as")) {
            parsed = take_name(words, "the user", &step->user, error);
        } else if (take_keyword(words, "repeat")) {
            parsed = take_number(words, 1, REPEATS_MAX, &step->repeats, error);
        } else if (take_keyword(words, "runs")) {
            parsed = take_span(words, &step->runs_s, error);
        } else if (!*words->rest) {
            return fail(error, INVALID, "the command is missing");
        } else {
            return g_shell_parse_argv(words->rest, NULL, &step->words, error) &&
                   arena_words(words->arena, step->words);
        }
    }
    return false;
}

static bool parse_at(struct scenario_parser *parser, GError **error)
{
    struct lexer *words = &parser->words;
    struct step *step = add_step(parser, parser->scenario->steps, STEP_COMMAND);
    parser->last_command = NULL;
    if (!parse_time(parser, &step->time_s, error))
        return false;
    if (take_keyword(words, "nodes"))
        return parse_nodes(words, step, error);

    step->kind = take_keyword(words, "down")       ? STEP_DOWN
                 : take_keyword(words, "up")       ? STEP_UP
                 : take_keyword(words, "failover") ? STEP_FAILOVER
                 : take_keyword(words, "restart")  ? STEP_RESTART
                 : take_keyword(words, "backup")   ? STEP_BACKUP
                 : take_keyword(words, "restore")  ? STEP_RESTORE
                                                   : STEP_COMMAND;
    if (step->kind == STEP_COMMAND) {
        parser->last_command = step;
        return parse_command(words, step, error);
    }
    bool has_hosts = step->kind == STEP_DOWN || step->kind == STEP_UP;
    return (!has_hosts || take_list(words, &step->hosts, error)) && take_end(words, error);
}

/* What must hold */

static bool expect_of_command(struct scenario_parser *parser, struct expectation *expectation,
                              enum expectation_kind kind, GError **error)
{
    if (!parser->last_command)
        return fail(error, INVALID, "this must follow a command");
    expectation->kind = kind;
    expectation->text = parser->words.rest;
    parser->words.rest = "";
    g_ptr_array_add(parser->last_command->expectations, expectation);
    return true;
}

static bool expect_of_jobs(struct scenario_parser *parser, struct expectation *expectation,
                           GError **error)
{
    struct lexer *words = &parser->words;
    g_ptr_array_add(parser->scenario->outcomes, expectation);
    if (!take_list(words, &expectation->jobs, error))
        return false;
    if (take_keyword(words, "on")) {
        expectation->kind = EXPECT_JOB_ON;
        return take_list(words, &expectation->hosts, error);
    }
    if (take_keyword(words, "never")) {
        expectation->kind = EXPECT_JOB_NEVER_STARTS;
        return take_keyword(words, "starts") || fail(error, INVALID, "write: never starts");
    }
    if (take_keyword(words, "starts"))
        expectation->kind = EXPECT_JOB_STARTS;
    else if (take_keyword(words, "restarts"))
        expectation->kind = EXPECT_JOB_RESTARTS;
    else if (take_keyword(words, "ends"))
        expectation->kind = EXPECT_JOB_ENDS;
    else
        return fail(error, INVALID, "a job starts, restarts, ends, is on hosts or never starts");
    return parse_time(parser, &expectation->time_s, error);
}

static bool expect_start(struct scenario_parser *parser, struct expectation *expectation,
                         GError **error)
{
    expectation->kind = EXPECT_RESERVATION_STARTS;
    expectation->text = take_word(&parser->words);
    g_ptr_array_add(parser->scenario->reservations, expectation);
    if (!take_keyword(&parser->words, "starts"))
        return fail(error, INVALID, "write it as: expect reservation NAME starts TIME");
    return parse_time(parser, &expectation->time_s, error);
}

static bool expect_holdings(struct scenario_parser *parser, struct expectation *expectation,
                            GError **error)
{
    struct lexer *words = &parser->words;
    expectation->kind = EXPECT_RESERVATION_HOLDS;
    g_ptr_array_add(parser->scenario->reservations, expectation);
    if (!parse_time(parser, &expectation->time_s, error))
        return false;
    if (!take_keyword(words, "reservation") || !*(expectation->text = take_word(words)) ||
        !take_keyword(words, "holds"))
        return fail(error, INVALID, "write it as: expect at TIME reservation NAME holds HOSTS");

    struct lexer hosts = *words;
    if (take_number(words, 0, UINT32_MAX, &expectation->count, NULL) &&
        (take_keyword(words, "nodes") || take_keyword(words, "node")))
        return true;
    *words = hosts;
    return take_list(words, &expectation->hosts, error);
}

static bool parse_expectation(struct scenario_parser *parser, GError **error)
{
    struct lexer *words = &parser->words;
    struct expectation *expectation = arena_array(words->arena, struct expectation, 1);
    expectation->line = parser->line;
    if (take_keyword(words, "output"))
        return expect_of_command(parser, expectation, EXPECT_OUTPUT, error);
    if (take_keyword(words, "refused"))
        return expect_of_command(parser, expectation, EXPECT_REFUSED, error);
    if (take_keyword(words, "job") || take_keyword(words, "jobs"))
        return expect_of_jobs(parser, expectation, error);
    if (take_keyword(words, "reservation"))
        return expect_start(parser, expectation, error);
    if (take_keyword(words, "at"))
        return expect_holdings(parser, expectation, error);
    if (!take_keyword(words, "preemptions"))
        return fail(error, INVALID,
                    "'expect' is followed by job, preemptions, reservation, at, output or refused");
    expectation->kind = EXPECT_PREEMPTIONS;
    g_ptr_array_add(parser->scenario->outcomes, expectation);
    return take_number(words, 0, UINT32_MAX, &expectation->count, error);
}

/* The file */

static bool parse_line(struct scenario_parser *parser, const char *line, GError **error)
{
    if (parser->file && (g_str_has_prefix(line, "  ") || *line == '\t' || !*line)) {
        g_string_append_printf(parser->file, "%s\n", line + (*line == ' ' ? 2 : *line == '\t'));
        return true;
    }
    struct lexer *words = &parser->words;
    words->rest = line + strspn(line, " \t");
    if (!*words->rest || *words->rest == '#')
        return true;
    if (!g_utf8_validate(line, -1, NULL))
        return fail(error, INVALID, "this line is not UTF-8");
    parser->file = NULL;
    if (take_keyword(words, "nodes"))
        return parse_nodes(words, add_step(parser, parser->setup, STEP_NODES), error);
    if (take_keyword(words, "user"))
        return parse_user(parser, error);
    if (take_keyword(words, "file"))
        return parse_file(parser, error);
    if (take_keyword(words, "at"))
        return parse_at(parser, error);
    if (take_keyword(words, "expect"))
        return parse_expectation(parser, error) && take_end(words, error);
    return take_keyword(words, "clock") ||
           fail(error, INVALID,
                "'%s' is not clock, nodes, user, file, at or expect; a file's lines begin with two "
                "blanks",
                take_word(words));
}

/* The clock gives every other line's times their meaning, wherever it stands. */
static bool parse_if_clock(struct scenario_parser *parser, const char *line, GError **error)
{
    parser->words.rest = line + strspn(line, " \t");
    return !take_keyword(&parser->words, "clock") || parse_clock(parser, error);
}

static bool parse_lines(struct scenario_parser *parser, char **lines,
                        bool (*parse)(struct scenario_parser *, const char *, GError **),
                        GError **error)
{
    for (parser->line = 1; lines[parser->line - 1]; parser->line++)
        if (!parse(parser, g_strchomp(lines[parser->line - 1]), error))
            return false;
    return true;
}

static char **split_lines(struct arena *arena, const char *bytes, size_t size)
{
    g_autofree char *copy = g_strndup(bytes ?: "", size);
    const char *text = copy + (g_str_has_prefix(copy, "\xef\xbb\xbf") ? 3 : 0);
    return arena_words(arena, g_strsplit(text, strchr(text, '\n') ? "\n" : "\r", -1));
}

static int nodes_first(const void *left, const void *right)
{
    return COMPARE((*(struct step *const *)right)->kind == STEP_NODES,
                   (*(struct step *const *)left)->kind == STEP_NODES);
}

static int steps_by_time(const void *left, const void *right)
{
    return COMPARE((*(struct step *const *)left)->time_s, (*(struct step *const *)right)->time_s);
}

static int expectations_by_time(const void *left, const void *right)
{
    return COMPARE((*(struct expectation *const *)left)->time_s,
                   (*(struct expectation *const *)right)->time_s);
}

/* GLib's sort is stable, so what happens in one second keeps the file's order. */
static void put_in_order(struct scenario *scenario, GPtrArray *setup)
{
    g_ptr_array_sort(setup, nodes_first);
    g_ptr_array_extend(setup, scenario->steps, NULL, NULL);
    g_ptr_array_sort(setup, steps_by_time);
    scenario->steps = setup;
    g_ptr_array_sort(scenario->reservations, expectations_by_time);
    scenario->last_s = MAX(scenario->last_s, scenario->start.now_s);
}

struct scenario *scenario_parse(struct arena *arena, const char *name, GBytes *text, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(text, &size);
    if (size && memchr(bytes, '\0', size))
        return fail_null(error, INVALID, "%s holds NUL bytes; if it is UTF-16, save it as UTF-8",
                         name);
    GTimeZone *utc = arena_keep(arena, g_time_zone_new_utc(), (GDestroyNotify)g_time_zone_unref);
    struct scenario *scenario = arena_struct(
        arena, struct scenario, .start = {DEFAULT_START_S, utc},
        .files = arena_table_full(arena, g_str_hash, g_str_equal, g_free, free_file),
        .groups = arena_table(arena, g_str_hash, g_str_equal), .steps = arena_list(arena),
        .reservations = arena_list(arena), .outcomes = arena_list(arena));
    struct scenario_parser parser = {
        .scenario = scenario, .words = {"", arena, scenario->start}, .setup = arena_list(arena)};
    char **lines = split_lines(arena, bytes, size);
    if (!parse_lines(&parser, lines, parse_if_clock, error) ||
        !parse_lines(&parser, lines, parse_line, error)) {
        g_prefix_error(error, "%s:%u: ", name, parser.line);
        return NULL;
    }
    put_in_order(scenario, parser.setup);
    if (scenario->steps->len)
        return scenario;
    return fail_null(error, INVALID, "%s has no nodes and no commands", name);
}
