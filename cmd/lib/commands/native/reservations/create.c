/* setres, mrsvctl -c and waka reservation create. */
#include <string.h>

#include "cmd/lib/commands/native/reservations/reservations.h"
#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/config/unit.h"
#include "sched/rules/reservation/describe.h"

static const struct {
    const char *option;
    Waka__AclEntry__Type type;
} acl_options[] = {
    {"user", ACL_TYPE(USER)},       {"group", ACL_TYPE(GROUP)},
    {"account", ACL_TYPE(ACCOUNT)}, {"class", ACL_TYPE(CLASS)},
    {"qos", ACL_TYPE(QOS)},         {"job-attribute", ACL_TYPE(JOB_ATTRIBUTE)},
};

static void add_features(struct arena *arena, Waka__Selection *selection, const char *list)
{
    char **features = arena_words(arena, g_strsplit_set(list, ":,", -1));
    for (; *features; features++)
        if (**features)
            arena_append(arena, selection, features, *features);
}

static bool read_task_count(const char *text, Waka__Selection *selection, GError **error)
{
    guint64 count;
    if (g_ascii_strcasecmp(text, "ALL") == 0) {
        selection->hosts = *selection->hosts ? selection->hosts : "ALL";
        return true;
    }
    if (!g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &count, NULL))
        return fail_usage(error, "'%s' is not a number of tasks, which is 1 or more, or ALL", text);
    selection->task_count = (uint32_t)count;
    return true;
}

static bool read_option(struct arena *arena, const char *name, const char *value,
                        Waka__CreateReservation *request, GError **error)
{
    Waka__Selection *selection = request->selection;
    for (size_t i = 0; i < G_N_ELEMENTS(acl_options); i++)
        if (g_str_equal(name, acl_options[i].option))
            return acl_parse(arena, acl_options[i].type, value, request->acl, error);
    if (g_str_equal(name, "acl"))
        return acl_parse_typed(arena, value, request->acl, error);
    if (g_str_equal(name, "owner"))
        return (request->owner = acl_parse_owner(arena, value, error));
    if (g_str_equal(name, "flags"))
        return reservation_flags_parse(value, &request->flags, error);
    if (g_str_equal(name, "task"))
        return (selection->task = task_parse(arena, value, error));
    if (g_str_equal(name, "tasks"))
        return read_task_count(value, selection, error);
    if (g_str_equal(name, "charge"))
        return fail_usage(error, "charging reserved time to an account is not supported");

    if (g_str_equal(name, "exclusive"))
        request->flags |= RESERVATION_FLAG(DEDICATEDRESOURCE);
    else if (g_str_equal(name, "name"))
        request->name = (char *)value;
    else if (g_str_equal(name, "hosts"))
        selection->hosts = (char *)value;
    else if (g_str_equal(name, "partition"))
        selection->partition = (char *)value;
    else if (g_str_equal(name, "features"))
        add_features(arena, selection, value);
    return true;
}

static Waka__CreateReservation *read_options(struct cli *cli, const struct arguments *arguments,
                                             GError **error)
{
    Waka__CreateReservation *request = arena_message(cli->arena, waka__create_reservation);
    request->timing = arena_message(cli->arena, waka__timing);
    request->selection = arena_message(cli->arena, waka__selection);
    request->acl = arena_message(cli->arena, waka__acl);
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct given_option *option = &arguments->options[i];
        if (!read_option(cli->arena, option->spec->name, option->value, request, error)) {
            as_usage_error(error);
            return NULL;
        }
    }
    return request;
}

/* `TASKS==n` or `TASKS>=n`; anything else is a host list. */
static bool read_expression(const char *text, Waka__CreateReservation *request, GError **error)
{
    const char *sign = g_ascii_strncasecmp(text, "TASKS", 5) == 0 ? text + 5 : "";
    size_t length = strspn(sign, "<=>");
    if (!length) {
        request->selection->hosts = (char *)text;
        return true;
    }
    request->at_least = g_str_has_prefix(sign, ">=");
    if (!request->at_least && strspn(sign, "=") != length)
        return fail_usage(error, "'%s' is neither TASKS==n nor TASKS>=n", text);
    return read_task_count(sign + length, request->selection, error);
}

static const Waka__ReservationView *create(struct cli *cli, const struct arguments *arguments,
                                           GError **error)
{
    Waka__CreateReservation *wanted = read_options(cli, arguments, error);
    if (!wanted ||
        (arguments->n_operands && !read_expression(arguments->operands[0], wanted, error)))
        return NULL;
    if (!*wanted->selection->hosts && !wanted->selection->task_count)
        return fail_usage_null(error, "name the hosts, or a number of tasks");
    const Waka__Reply *reply = read_timing(cli, arguments, wanted->timing, error)
                                   ? cli_ask_verb(cli, reservation, create, wanted, error)
                                   : NULL;
    return reply ? reply->reservation->create : NULL;
}

static const char *when(struct cli *cli, const Waka__ReservationView *view)
{
    return kept(cli, window_describe(view->reservation->window, cli->moment.zone));
}

bool run_setres(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__ReservationView *view = create(cli, arguments, error);
    if (!view)
        return false;
    const Waka__Reservation *reservation = view->reservation;
    cli_print(cli, "reservation created\n\nreservation '%s' created on %u nodes (%u tasks)\n",
              reservation->id, view->nodes, view->tasks);
    for (size_t i = 0; i < reservation->n_shares; i++)
        cli_print(cli, "%s:%u\n", reservation->shares[i]->node, view->share_tasks[i]);
    /* Scripts read standard output, which stays Maui's. */
    if (reservation->window->start_s > cli->moment.now_s && !option_given(arguments, "start"))
        cli_complain(cli, arena_printf(cli->arena, "it is in force %s", when(cli, view)));
    return true;
}

bool run_reservation_create(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const Waka__ReservationView *view = create(cli, arguments, error);
    if (view && cli->json) {
        cli_print_json(cli, reservation_json(cli, view));
    } else if (view) {
        cli_print(cli, "reservation '%s' created on %u node%s (%u task%s)\n", view->reservation->id,
                  view->nodes, view->nodes == 1 ? "" : "s", view->tasks,
                  view->tasks == 1 ? "" : "s");
        cli_print(cli, "it holds %s %s\n", holdings_text(cli, view->reservation), when(cli, view));
    }
    return view;
}
