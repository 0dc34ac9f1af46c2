#include "cmd/lib/commands/slurm/queue/requests.h"

#include <string.h>

#include "proto/base/idioms.h"
#include "sched/text/dates.h"

enum {
    ITERATE_S_MAX = 24 * 3600
};

char **slurm_list(struct cli *cli, const char *text)
{
    if (!text)
        return NULL;
    char **items = arena_words(cli->arena, g_strsplit(text, ",", -1));
    char **list = arena_array(cli->arena, char *, g_strv_length(items) + 1);
    for (char **next = list; *items; items++)
        if (**items)
            *next++ = *items;
    return list;
}

static const struct option_spec *option_named(const struct cli *cli, const char *name)
{
    const struct option_spec *spec = cli->command->options;
    while (g_strcmp0(spec->name, name) != 0)
        spec++;
    return spec;
}

const struct arguments *slurm_with_variables(struct cli *cli, const struct arguments *arguments,
                                             const struct slurm_variable *variables)
{
    struct arguments *all = arena_copy(cli->arena, arguments);
    all->n_options = 0;
    for (; variables->name; variables++) {
        struct given_option option = {option_named(cli, variables->option),
                                      cli_getenv(cli, variables->name) ?: ""};
        bool is_off = g_str_equal(option.value, "0") || !g_ascii_strcasecmp(option.value, "false");
        if (*option.value && (option.spec->value || !is_off))
            arena_append(cli->arena, all, options, option);
    }
    for (size_t i = 0; i < arguments->n_options; i++) {
        struct given_option option = arguments->options[i];
        if (option.spec->same_as)
            option.spec = option_named(cli, option.spec->same_as);
        arena_append(cli->arena, all, options, option);
    }
    return all;
}

bool slurm_check_cluster(struct cli *cli, const struct arguments *arguments, bool *is_named,
                         GError **error)
{
    char **names =
        slurm_list(cli, option_value(arguments, "M") ?: cli_getenv(cli, "SLURM_CLUSTERS") ?: "");
    if (is_named)
        *is_named = *names;
    if (*names && !cli_ask_time(cli, error))
        return false;
    for (; *names; names++)
        if (g_ascii_strcasecmp(*names, "all") != 0 &&
            g_ascii_strcasecmp(*names, cli->cluster_name ?: "") != 0)
            return fail(error, NOT_FOUND, "No cluster '%s' known: this one is %s", *names,
                        cli->cluster_name ?: "unnamed");
    return true;
}

bool slurm_is_unreachable(const GError *error)
{
    return g_error_matches(error, WAKA_ERROR, WAKA__STATUS__STATUS_UNAVAILABLE) ||
           g_error_matches(error, WAKA_ERROR, WAKA__STATUS__STATUS_INTERRUPTED) ||
           g_error_matches(error, WAKA_ERROR, WAKA__STATUS__STATUS_FAILED);
}

void slurm_report(struct cli *cli, const char *format, ...)
{
    g_autofree char *text = format_varargs(format);
    fprintf(cli->err, "%s\n", cli_one_line(cli, text));
    cli->exit_status = EXIT_REFUSED;
}

bool slurm_fail_loading(struct cli *cli, const char *what, GError **error)
{
    if (slurm_is_unreachable(*error))
        slurm_report(
            cli, "slurm_load_%s error: Unable to contact slurm controller (connect failure)", what);
    return false;
}

bool slurm_iterate(struct cli *cli, const struct arguments *arguments, command_runner *show,
                   GError **error)
{
    guint64 interval_s = 0;
    if (!option_number(arguments, "iterate", 1, ITERATE_S_MAX, &interval_s, error))
        return false;
    for (int64_t turn = 0;; turn++) {
        cli_scoped(for_turn, cli);
        for_turn->moment.now_s += turn * (int64_t)interval_s;
        if (!show(for_turn, arguments, error))
            return false;
        if (!interval_s || !cli->sleep || for_turn->exit_status)
            return true;
        if (fputc('\n', cli->out) == EOF || fflush(cli->out) != 0)
            return true;
        cli->sleep(cli->data, interval_s * 1000);
    }
}

bool slurm_choose_format(struct cli *cli, const struct arguments *arguments,
                         struct slurm_table *table, const char *implied, const char *prefix,
                         const char *usual, GError **error)
{
    const char *letters = option_value(arguments, "o"), *names = option_value(arguments, "O");
    if (letters && names)
        return fail_usage(error, "-O (--Format) is incompatible with -o (--format)");
    if (!letters && !names && !implied) {
        letters = cli_getenv(cli, arena_printf(cli->arena, "%s_FORMAT", prefix));
        names = cli_getenv(cli, arena_printf(cli->arena, "%s_FORMAT2", prefix));
    }
    if (names && *names && !(letters && *letters))
        slurm_table_use_names(table, names);
    else
        slurm_table_use_letters(table, letters && *letters ? letters : implied ?: usual);
    return true;
}

void slurm_print_listing(struct cli *cli, const struct arguments *arguments,
                         struct slurm_table *table, const struct slurm_calendar *calendar,
                         bool names_cluster)
{
    if (!option_given(arguments, "noheader")) {
        if (option_given(arguments, "long") || option_given(arguments, "iterate"))
            cli_print(cli, "%s\n",
                      kept(cli, date_format_torque(calendar->moment.now_s, calendar->moment.zone)));
        if (names_cluster)
            cli_print(cli, "CLUSTER: %s\n", cli->cluster_name);
        slurm_table_print_headings(table);
    }
    slurm_table_flush(table);
}
