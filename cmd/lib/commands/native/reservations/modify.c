/* mrsvctl -m and -r, releaseres, and waka reservation modify and release. */
#include <string.h>

#include "cmd/lib/commands/native/reservations/reservations.h"
#include "sched/config/acl.h"
#include "sched/config/table.h"
#include "sched/rules/reservation/describe.h"

#define EDIT(edit) WAKA__MODIFY_RESERVATION__EDIT__EDIT_##edit

/* `key=value`, `key+=value` or `key-=value`. */
struct window_change {
    const char *key; /* In lower case. */
    Waka__ModifyReservation__Edit edit;
    const char *value;
};

static struct window_change change_of(struct cli *cli, const char *text)
{
    size_t length = strcspn(text, "+-=<>!");
    struct window_change change = {kept(cli, g_ascii_strdown(text, (gssize)length)), EDIT(SET),
                                   text + length};
    if (g_str_has_prefix(change.value, "+=") || g_str_has_prefix(change.value, "-="))
        change.edit = *change.value++ == '+' ? EDIT(ADD) : EDIT(REMOVE);
    change.value += strspn(change.value, "=");
    return change;
}

static bool read_time_change(struct cli *cli, struct window_change change,
                             Waka__ModifyReservation *request, GError **error)
{
    bool of_start = names_include("start starttime", change.key);
    if (change.edit != EDIT(SET)) {
        int64_t *shift_s = of_start ? &request->start_shift_s : &request->end_shift_s;
        if (!read_length(change.value, shift_s, error))
            return false;
        *shift_s *= change.edit == EDIT(ADD) ? 1 : -1;
        return true;
    }
    if (g_str_equal(change.key, "duration"))
        return read_length(change.value, &request->timing->duration_s, error);
    return read_date(cli, change.value,
                     of_start ? &request->timing->start_s : &request->timing->end_s, error);
}

static bool read_acl_change(struct cli *cli, Waka__ModifyReservation__Edit edit,
                            const char *entries, Waka__ModifyReservation *request, GError **error)
{
    if (request->acl_edit && request->acl_edit != edit)
        return fail_usage(error, "change an ACL with only one of =, += and -= at a time");
    request->acl_edit = edit;
    return acl_parse_typed(cli->arena, entries, request->acl, error) || as_usage_error(error);
}

/* `USER+=ann`, as it follows -a. */
static bool read_acl_entries(struct cli *cli, const char *text, Waka__ModifyReservation *request,
                             GError **error)
{
    struct window_change change = change_of(cli, text);
    g_autoptr(GString) entries = g_string_new(text);
    if (change.edit != EDIT(SET))
        g_string_replace(entries, change.edit == EDIT(ADD) ? "+=" : "-=", "==", 0);
    return read_acl_change(cli, change.edit, entries->str, request, error);
}

static bool read_change(struct cli *cli, const char *text, Waka__ModifyReservation *request,
                        GError **error)
{
    struct window_change change = change_of(cli, text);
    if (names_include("start starttime end endtime duration", change.key))
        return read_time_change(cli, change, request, error);
    if (names_include("user group acct account class qos", change.key))
        return read_acl_entries(cli, text, request, error);
    if (g_str_equal(change.key, "acl"))
        return read_acl_change(cli, change.edit, change.value, request, error);
    if (!names_include("hosts hostlist hostexp", change.key))
        return fail_usage(error, "'%s' does not change start, end, duration, hosts or acl", text);
    if (request->hosts_edit)
        return fail_usage(error, "change the hosts only once at a time");
    request->hosts_edit = change.edit;
    request->hosts = (char *)change.value;
    return true;
}

static bool read_options(struct cli *cli, const struct arguments *arguments,
                         Waka__ModifyReservation *request, GError **error)
{
    static const char read_elsewhere[] = "modify start end duration json";
    for (size_t i = 0; i < arguments->n_options; i++) {
        const struct given_option *option = &arguments->options[i];
        const char *name = option->spec->name;
        if (g_str_equal(name, "hosts")) {
            request->hosts_edit = EDIT(SET);
            request->hosts = (char *)option->value;
        } else if (g_str_equal(name, "acl")) {
            if (!read_acl_entries(cli, option->value, request, error))
                return false;
        } else if (!names_include(read_elsewhere, name)) {
            return fail_usage(error, "-%c cannot be changed once a reservation is made",
                              option->spec->letter);
        }
    }
    return read_timing(cli, arguments, request->timing, error);
}

/* The id may come before the changes or after them: it is the operand without a `=`. */
static bool read_request(struct cli *cli, const struct arguments *arguments,
                         Waka__ModifyReservation *request, GError **error)
{
    request->timing = arena_message(cli->arena, waka__timing);
    request->acl = arena_message(cli->arena, waka__acl);
    g_autoptr(GBytes) untouched = message_pack(request);
    if (!read_options(cli, arguments, request, error))
        return false;
    const char *id = NULL;
    for (const char **operand = arguments->operands; *operand; operand++)
        if (!id && !strchr(*operand, '='))
            id = *operand;
        else if (!read_change(cli, *operand, request, error))
            return false;
    g_autoptr(GBytes) filled = message_pack(request);
    if (!id || g_bytes_equal(filled, untouched))
        return fail_usage(error, "name a reservation and a change, such as duration+=1:00:00");
    request->id = (char *)id;
    return true;
}

bool run_reservation_modify(struct cli *cli, const struct arguments *arguments, GError **error)
{
    Waka__ModifyReservation wanted = WAKA__MODIFY_RESERVATION__INIT;
    const Waka__Reply *reply = read_request(cli, arguments, &wanted, error)
                                   ? cli_ask_verb(cli, reservation, modify, &wanted, error)
                                   : NULL;
    if (!reply)
        return false;
    const Waka__ReservationView *view = reply->reservation->modify;
    const Waka__Reservation *reservation = view->reservation;
    const char *acl = kept(cli, acl_format(reservation->acl));
    if (cli->json)
        cli_print_json(cli, reservation_json(cli, view));
    else
        cli_print(cli, "reservation '%s' modified: it holds %s %s for %s\n", reservation->id,
                  holdings_text(cli, reservation),
                  kept(cli, window_describe(reservation->window, cli->moment.zone)),
                  *acl ? acl : "nobody");
    return true;
}

bool run_reservation_release(struct cli *cli, const struct arguments *arguments, GError **error)
{
    if (!arguments->n_operands)
        return fail_usage(error, "name the reservation to release");
    for (const char **id = arguments->operands; *id; id++) {
        Waka__ReleaseReservation release = WAKA__RELEASE_RESERVATION__INIT;
        release.id = (char *)*id;
        g_autoptr(GError) refusal = NULL;
        const Waka__Reply *reply = cli_ask_verb(cli, reservation, release, &release, &refusal);
        if (reply)
            cli_print(cli, "released User reservation '%s'\n", reply->reservation->release->id);
        else
            cli_report(cli, refusal);
    }
    return true;
}
