/* What a command asks of the cluster and of its own host. */
#include "cmd/lib/cli/cli.h"

#include <string.h>

#include "proto/base/idioms.h"

static void adopt_clock(struct cli *cli, const Waka__Reply *reply)
{
    if (reply->now_s)
        cli->moment.now_s = reply->now_s;
    if (!*reply->time_zone ||
        g_str_equal(reply->time_zone, g_time_zone_get_identifier(cli->moment.zone)))
        return;
    GTimeZone *zone = g_time_zone_new_identifier(reply->time_zone);
    if (zone)
        cli->moment.zone = arena_keep(cli->arena, zone, (GDestroyNotify)g_time_zone_unref);
}

/* Takes `reply`. */
static const Waka__Reply *take_reply(struct cli *cli, const Waka__Reply *reply, GError **error)
{
    arena_hold(cli->arena, reply);

    adopt_clock(cli, reply);
    if (*reply->cluster_name)
        cli->cluster_name = reply->cluster_name;
    for (size_t i = 0; i < reply->n_warnings; i++)
        cli_warn(cli, "%s", reply->warnings[i]);
    if (reply->status == WAKA__STATUS__STATUS_OK)
        return reply;
    g_set_error_literal(error, WAKA_ERROR, reply->status, reply->message);
    return NULL;
}

const Waka__Reply *cli_call(struct cli *cli, const Waka__Request *request, GError **error)
{
    Waka__Request sent = *request;
    sent.stale |= cli->stale;
    const Waka__Reply *reply = cli->call(cli->data, &sent, error);
    return reply ? take_reply(cli, reply, error) : NULL;
}

bool cli_ask_time(struct cli *cli, GError **error)
{
    Waka__ListReservations none = WAKA__LIST_RESERVATIONS__INIT;
    none.after_id = "~";
    return cli_ask_verb(cli, reservation, list, &none, error);
}

bool cli_call_many(struct cli *cli, const Waka__Request *const *requests, size_t count,
                   const GError **refusals, GError **error)
{
    g_autofree const Waka__Reply **replies = g_new0(const Waka__Reply *, count);
    if (cli->call_many && !cli->call_many(cli->data, requests, count, replies, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        GError *refusal = NULL;
        if (replies[i])
            take_reply(cli, replies[i], &refusal);
        else
            cli_call(cli, requests[i], &refusal);
        refusals[i] = arena_keep(cli->arena, refusal, (GDestroyNotify)g_error_free);
    }
    return true;
}

struct cli_scope cli_scope_begin(struct cli *outer)
{
    struct cli_scope scope = {*outer, outer};
    scope.inner.arena = arena_new();
    return scope;
}

void cli_scope_end(struct cli_scope *scope)
{
    scope->outer->exit_status = scope->inner.exit_status;
    arena_free(scope->inner.arena);
}

/* Grid Engine's `7.4` is a member. Taken for `7.NAME`, it would stand for the whole array. */
bool parse_job_id(const char *text, uint64_t *id, GError **error)
{
    g_autoptr(GString) label = g_string_new_len(text, (gssize)strcspn(text, ".@"));
    const char *rest = text + label->len;
    if (*rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789-:,")])
        g_string_append_printf(label, "[%s]", rest + 1);
    if (g_str_has_suffix(label->str, "[]"))
        g_string_truncate(label, label->len - 2);
    return (job_label_parse(label->str, id) && !strpbrk(rest, "[ \n")) ||
           fail_usage(error, "'%s' is not a job id, which is like 7, 7.NAME or 7[4].NAME", text);
}

const char *cli_job_id(struct cli *cli, uint64_t id)
{
    return arena_printf(cli->arena, "%s%s%s", job_label(id).text, cli->cluster_name ? "." : "",
                        cli->cluster_name ?: "");
}

void cli_report(struct cli *cli, const GError *error)
{
    for (const struct exit_code *row = cli->exit_codes; row && row->code; row++) {
        if (row->status == error_status(error)) {
            cli_complain(cli, arena_printf(cli->arena, "%s: %s", row->words, error->message));
            cli->exit_status = row->code;
            return;
        }
    }
    cli_complain(cli, error->message);
    const struct command_style *style = cli->command ? cli->command->style : NULL;
    cli->exit_status = error->domain != G_OPTION_ERROR ? EXIT_REFUSED
                       : style                         ? style->usage_status
                                                       : EXIT_USAGE;
}

GBytes *cli_read(struct cli *cli, const char *path, size_t size_max, GError **error)
{
    GBytes *bytes = cli->read(cli->data, path, size_max, error);
    if (!bytes)
        return NULL;
    arena_keep(cli->arena, bytes, (GDestroyNotify)g_bytes_unref);
    if (g_bytes_get_size(bytes) <= size_max)
        return bytes;
    g_autofree char *limit = g_format_size_full(size_max, G_FORMAT_SIZE_IEC_UNITS);
    return fail_null(error, INVALID, "%s is larger than the limit of %s", path ?: "standard input",
                     limit);
}
