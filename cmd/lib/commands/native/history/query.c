/* Makes a query about history from a command's options. */
#include "cmd/lib/commands/native/history/history.h"

#include "sched/text/dates.h"
#include "sched/text/units.h"

/* A date, or `-DURATION` for so long ago. */
static bool option_time(const struct cli *cli, const struct arguments *arguments, const char *key,
                        int64_t *time_s, GError **error)
{
    const char *text = option_value(arguments, key);
    if (!text)
        return true;
    int64_t ago_s = 0;
    *time_s = cli->moment.now_s;
    if (*text == '-' ? !duration_parse(text + 1, &ago_s, error)
                     : !date_parse(text, cli->moment, time_s, error)) {
        g_prefix_error(error, "--%s: ", key);
        return as_usage_error(error);
    }
    *time_s = MAX(*time_s - ago_s, 1);
    return true;
}

static char *option_text(struct cli *cli, const struct arguments *arguments, const char *key)
{
    return arena_keep(cli->arena, g_utf8_make_valid(option_value(arguments, key) ?: "", -1),
                      g_free);
}

bool query_prepare(struct cli *cli, const struct arguments *arguments, int64_t default_span_s,
                   Waka__HistoryQuery *query, GError **error)
{
    if (!query_reach_present(cli, query, error) ||
        !option_time(cli, arguments, "until", &query->until_s, error))
        return false;
    if (default_span_s)
        query->since_s = MAX((query->until_s ?: cli->moment.now_s) - default_span_s, 1);
    if (!option_time(cli, arguments, "since", &query->since_s, error))
        return false;
    if (query->until_s && query->until_s < query->since_s)
        return fail_usage(error, "--until is before --since");
    query->user = option_text(cli, arguments, "user");
    query->group = option_text(cli, arguments, "group");
    query->account = option_text(cli, arguments, "account");
    query->kind = option_text(cli, arguments, "kind");
    query->subject = option_text(cli, arguments, "subject");
    return true;
}

const char *time_text(struct cli *cli, int64_t time_s)
{
    return arena_keep(cli->arena, date_format_iso(time_s, cli->moment.zone), g_free);
}
