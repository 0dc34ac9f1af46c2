/* The commands that make versions of the configuration, and those that show them. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/config/config.h"
#include "proto/base/idioms.h"
#include "sched/config/describe.h"
#include "sched/rules/config/versions.h"
#include "sched/text/dates.h"

static bool parse_number(const char *text, uint64_t *number, GError **error)
{
    return g_ascii_string_to_unsigned(text, 10, 1, INT64_MAX, number, NULL) ||
           fail_usage(error, "'%s' is not the number of a version; `waka config log` lists them",
                      text);
}

/* Changing */

bool read_conditions(struct cli *cli, const struct arguments *arguments,
                     Waka__ConfigRequest *request, GError **error)
{
    request->force = option_given(arguments, "force");
    if (!option_given(arguments, "if-version"))
        return true;
    request->expected = arena_message(cli->arena, waka__expected_version);
    return option_number(arguments, "if-version", 0, INT64_MAX, &request->expected->number, error);
}

static bool send_change(struct cli *cli, const struct arguments *arguments,
                        Waka__ConfigRequest *request, GError **error)
{
    if (!read_conditions(cli, arguments, request, error))
        return false;
    /* The leader's check is the one that settles a race, but a leader of 0.1.0 makes none. */
    if (request->expected) {
        const Waka__ConfigVersion *version = ask_for_version(cli, 0, error);
        if (!version || !config_check_expected(request->expected, version->number, error))
            return false;
    }
    const Waka__Reply *reply = cli_ask(cli, config, request, error);
    if (!reply)
        return false;
    const Waka__ConfigApplied *applied = reply->config->apply;
    if (cli->json)
        cli_print_json(cli, json_pack("{sI sb}", "version", (json_int_t)applied->number, "changed",
                                      !applied->unchanged));
    else
        cli_print(cli, "%sversion %" PRIu64 " is in force\n",
                  applied->unchanged ? "no change: " : "", applied->number);
    return true;
}

static bool apply_file(struct cli *cli, const struct arguments *arguments, const char *path,
                       GError **error)
{
    struct site_files files;
    if (!site_files_read(cli, path, &files, error) || !config_is_sound(files.config, error))
        return false;
    Waka__ConfigRequest request = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&request, apply, &files.request);
    return send_change(cli, arguments, &request, error);
}

bool config_apply(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return apply_file(cli, arguments, arguments->operands[0], error);
}

bool config_reload(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__ConfigVersion *version = ask_for_version(cli, 0, error);
    if (version && !version->path.len)
        return fail(error, WRONG_STATE,
                    "the configuration in force came from no file: use `waka config apply FILE`");
    return version && apply_file(cli, arguments, arena_text(cli->arena, version->path), error);
}

bool config_rollback(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__VersionNumber version = WAKA__VERSION_NUMBER__INIT;
    Waka__ConfigRequest request = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&request, rollback, &version);
    return parse_number(arguments->operands[0], &version.number, error) &&
           send_change(cli, arguments, &request, error);
}

bool config_change(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_autofree char *line = g_strjoinv(" ", (char **)arguments->operands);
    if (!g_utf8_validate(line, -1, NULL))
        return fail_usage(error, "the line is not UTF-8 text");
    Waka__ChangeParameter change = WAKA__CHANGE_PARAMETER__INIT;
    change.line = line;
    Waka__ConfigRequest request = WAKA__CONFIG_REQUEST__INIT;
    oneof_set(&request, change, &change);
    return send_change(cli, arguments, &request, error);
}

/* Showing */

const Waka__ConfigVersion *ask_for_version(struct cli *cli, uint64_t number, GError **error)
{
    Waka__VersionNumber version = WAKA__VERSION_NUMBER__INIT;
    version.number = number;
    const Waka__Reply *reply = cli_ask_verb(cli, config, show, &version, error);
    return reply ? reply->config->show : NULL;
}

static json_t *version_json(struct cli *cli, const Waka__ConfigVersion *version)
{
    return json_pack("{sI so so so so}", "version", (json_int_t)version->number, "author",
                     json_text(version->author), "applied", json_if_set(version->applied_s),
                     "cause", json_text(version->cause), "path",
                     json_text(arena_text(cli->arena, version->path)));
}

static void print_version_json(struct cli *cli, const Waka__ConfigVersion *version)
{
    json_t *object = version_json(cli, version), *files = json_array();
    for (size_t i = 0; i < version->n_files; i++)
        json_array_append_new(
            files, json_pack("{so so}", "name", json_text(version->files[i]->name), "text",
                             json_text(arena_text(cli->arena, version->files[i]->text))));
    json_object_set_new(object, "files", files);
    cli_print_json(cli, object);
}

/* As one file that can be applied: what is included follows, and the directives are disarmed. */
static void print_files(struct cli *cli, const Waka__ConfigVersion *version)
{
    g_autoptr(GRegex) directive = g_regex_new(
        "^[ \t]*#(?=INCLUDE\\s)", G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    for (size_t i = 0; i < version->n_files; i++) {
        g_autoptr(GString) text = g_string_new(arena_text(cli->arena, version->files[i]->text));
        g_string_replace(text, "\xef\xbb\xbf", "", 0);
        g_string_replace(text, "\r\n", "\n", 0);
        g_string_replace(text, "\r", "\n", 0);
        g_autofree char *flat = g_regex_replace_literal(directive, text->str, -1, 0, "# ", 0, NULL);
        if (i > 0)
            cli_print(cli, "\n# Included from %s\n", cli_one_line(cli, version->files[i]->name));
        cli_print(cli, "%s%s", flat, !*flat || g_str_has_suffix(flat, "\n") ? "" : "\n");
    }
}

bool config_show(struct cli *cli, const struct arguments *arguments, GError **error)
{
    uint64_t number = 0;
    if (arguments->n_operands && !parse_number(arguments->operands[0], &number, error))
        return false;
    const Waka__ConfigVersion *version = ask_for_version(cli, number, error);
    if (version && cli->json)
        print_version_json(cli, version);
    else if (version && version->number == 0)
        cli_print(cli, "# Nothing has been applied, so the defaults hold.\n");
    else if (version)
        print_files(cli, version);
    return version != NULL;
}

bool config_print_settings(struct cli *cli, bool with_defaults, GError **error)
{
    const Waka__ConfigVersion *version = ask_for_version(cli, 0, error);
    if (!version)
        return false;
    g_autoptr(Config) config = config_of_version(version);
    g_autofree char *text = config_describe(config, with_defaults);
    cli_print(cli, "# Version %" PRIu64 "\n%s", version->number, text);
    return true;
}

static void print_log_entry(struct cli *cli, const Waka__ConfigLogEntry *entry, json_t *list)
{
    const Waka__ConfigVersion *version = entry->version;
    if (list) {
        json_t *object = version_json(cli, version);
        json_object_set_new(object, "diff", json_text(entry->diff));
        json_array_append_new(list, object);
        return;
    }
    g_autofree char *date = date_format_iso(version->applied_s, cli->moment.zone);
    cli_print(cli, "version %" PRIu64 "  %s  %s  %s\n%s\n", version->number, date,
              cli_one_line(cli, version->author), cli_one_line(cli, version->cause), entry->diff);
}

bool config_log(struct cli *cli, const struct arguments *arguments, GError **error)
{
    guint64 left = G_MAXUINT32;
    if (!option_number(arguments, "count", 1, G_MAXUINT32, &left, error))
        return false;
    Waka__VersionNumber from = WAKA__VERSION_NUMBER__INIT;
    json_auto_t *list = cli->json ? json_array() : NULL;
    do {
        const Waka__Reply *reply = cli_ask_verb(cli, config, log, &from, error);
        if (!reply)
            return false;
        for (size_t i = 0; i < reply->config->log->n_entries && left; i++, left--)
            print_log_entry(cli, reply->config->log->entries[i], list);
        from.number = reply->config->log->next_number;
    } while (from.number && left);
    if (list)
        cli_print_json(cli, json_incref(list));
    return true;
}
