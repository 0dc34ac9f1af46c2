/* `waka events` and `waka audit`. Positions are the same on every replica, so a follower needs only
 * to ask whichever answers for what came after the last. */
#include "cmd/lib/commands/native/history/history.h"
#include "proto/base/idioms.h"

#include <inttypes.h>

enum {
    DEFAULT_SPAN_S = 3600,
    RETRY_MS = 200,
};

struct event_listing {
    bool follows;
    /* The last event that is not to be shown. */
    guint64 after_index, after_place;
    size_t count;
};

static json_t *event_json(const char *position, const Waka__PastEvent *past)
{
    const Waka__Event *event = past->event;
    return json_pack("{ss sI ss ss ss? ss? ss}", "position", position, "time_s",
                     (json_int_t)past->time_s, "kind", event->kind, "subject", event->subject,
                     "actor", *event->actor ? event->actor : NULL, "host",
                     *event->host ? event->host : NULL, "text", event->text);
}

static void print_event(struct cli *cli, struct event_listing *listing, const Waka__PastEvent *past)
{
    const Waka__Event *event = past->event;
    const char *position = arena_printf(cli->arena, "%" PRIu64 ".%u", past->index, past->place);
    if (!cli->json) {
        const char *line = arena_printf(cli->arena, "%s %s%s%s%s%s: %s", event->kind,
                                        event->subject, *event->actor ? " by " : "", event->actor,
                                        *event->host ? " on " : "", event->host, event->text);
        cli_print(cli, "%s %-9s %s\n", time_text(cli, past->time_s), position,
                  cli_one_line(cli, line));
    } else if (listing->follows) {
        json_t *object = event_json(position, past);
        json_dumpf(object, cli->out, JSON_ENSURE_ASCII);
        fputc('\n', cli->out);
        json_decref(object);
    } else {
        json_list_add(cli, &listing->count, event_json(position, past));
    }
}

static void print_page(struct cli *cli, const Waka__HistoryPage *page, void *data)
{
    struct event_listing *listing = data;
    for (size_t i = 0; i < page->n_events; i++) {
        const Waka__PastEvent *past = page->events[i];
        if (past->index != listing->after_index || past->place > listing->after_place)
            print_event(cli, listing, past);
    }
    fflush(cli->out);
}

static bool list(struct cli *cli, const Waka__HistoryRequest *request, Waka__HistoryQuery *query,
                 struct event_listing *listing, GError **error)
{
    if (!query_pages(cli, request, query, print_page, listing, error))
        return false;
    if (cli->json && !listing->follows)
        json_list_end(cli, listing->count);
    return true;
}

static bool is_outage(const GError *error)
{
    return error_status(error) == WAKA__STATUS__STATUS_UNAVAILABLE ||
           error_status(error) == WAKA__STATUS__STATUS_OUTCOME_UNKNOWN;
}

/* Ends only when the output does, or with a refusal. */
static bool follow(struct cli *cli, const Waka__HistoryRequest *request, Waka__HistoryQuery *query,
                   struct event_listing *listing, GError **error)
{
    query->through_index = 0;
    query->wait = query->unbroken = true;
    for (bool warned = false; !ferror(cli->out);) {
        g_autoptr(GError) failure = NULL;
        if (query_pages(cli, request, query, print_page, listing, &failure)) {
            warned = false;
            continue;
        }
        if (!is_outage(failure))
            return fail_with(error, failure);
        if (!warned)
            cli_warn(cli, "waiting for the cluster: %s", failure->message);
        warned = true;
        cli->sleep(cli->data, RETRY_MS);
    }
    return fail(error, FAILED, "cannot write the output");
}

static bool parse_position(const char *text, struct event_listing *listing, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    return (g_strv_length(parts) == 2 &&
            g_ascii_string_to_unsigned(parts[0], 10, 1, INT64_MAX, &listing->after_index, NULL) &&
            g_ascii_string_to_unsigned(parts[1], 10, 0, UINT32_MAX, &listing->after_place, NULL)) ||
           fail_usage(error, "--after: '%s' is not an event's position, which is like 512.0", text);
}

bool run_events(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *after = option_value(arguments, "after");
    struct event_listing listing = {.follows = option_given(arguments, "follow")};
    if (listing.follows && (option_given(arguments, "until") || !cli->sleep))
        return fail_usage(error, "--follow has no end, so it needs a live cluster and no --until");
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, events, &query);
    if ((after && !parse_position(after, &listing, error)) ||
        !query_prepare(cli, arguments, after || listing.follows ? 0 : DEFAULT_SPAN_S, &query,
                       error))
        return false;

    if (listing.after_index > query.through_index && !cli->stale)
        return fail(error, NOT_FOUND, "this cluster has not reached position %s", after);
    query.unbroken = after != NULL;
    if (after)
        query.after_index = listing.after_index - 1;
    else if (listing.follows && !query.since_s)
        query.after_index = query.through_index;
    return list(cli, &request, &query, &listing, error) &&
           (!listing.follows || follow(cli, &request, &query, &listing, error));
}

bool run_audit(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__HistoryQuery query = WAKA__HISTORY_QUERY__INIT;
    Waka__HistoryRequest request = WAKA__HISTORY_REQUEST__INIT;
    oneof_set(&request, audit, &query);
    return query_prepare(cli, arguments, 0, &query, error) &&
           list(cli, &request, &query, &(struct event_listing){0}, error);
}
