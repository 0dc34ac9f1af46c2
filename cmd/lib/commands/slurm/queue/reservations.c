#include "cmd/lib/commands/slurm/queue/reservations.h"

#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/native/reservations/reservations.h"
#include "cmd/lib/commands/slurm/queue/requests.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/model/selector.h"
#include "sched/text/units.h"

/* Showing */

struct reservation_facts {
    const char *name, *state, *hosts, *features, *flags, *users, *groups, *accounts, *licences;
    int64_t start_s, end_s, duration_s, nodes, cpus;
};

#define AT(form, member) SLURM_##form, offsetof(struct reservation_facts, member)

static const struct slurm_field fields[] = {
    {'n', "name", "RESV_NAME", AT(TEXT, name)},
    {'t', "state", "STATE", AT(TEXT, state)},
    {'s', "start", "START_TIME", AT(DATE, start_s)},
    {'e', "end", "END_TIME", AT(DATE, end_s)},
    {'d', "duration", "DURATION", AT(DURATION, duration_s)},
    {'N', "hosts", "NODELIST", AT(TEXT, hosts)},
    {0, "nodes", NULL, AT(NUMBER, nodes)},
    {0, "cpus", NULL, AT(NUMBER, cpus)},
    {0, "features", NULL, AT(TEXT, features)},
    {0, "flags", NULL, AT(TEXT, flags)},
    {0, "users", NULL, AT(TEXT, users)},
    {0, "groups", NULL, AT(TEXT, groups)},
    {0, "accounts", NULL, AT(TEXT, accounts)},
    {0, "licences", NULL, AT(TEXT, licences)},
    {0},
};

static const char template[] =
    "ReservationName={name} StartTime={start} EndTime={end} Duration={duration}\n"
    "Nodes={hosts} NodeCnt={nodes} CoreCnt={cpus} Features={features} PartitionName=(null) "
    "Flags={flags}\n"
    "TRES=cpu={cpus}\n"
    "Users={users} Groups={groups} Accounts={accounts} Licenses={licences} State={state} "
    "BurstBuffer=(null) Watts=n/a\n"
    "MaxStartDelay=(null)";

static void add_item(struct arena *arena, const char **list, const char *item)
{
    *list = *list && **list ? arena_printf(arena, "%s,%s", *list, item) : item;
}

static const char *admitted(struct arena *arena, const Waka__Acl *acl, Waka__AclEntry__Type type)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; acl && i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        if (entry->type == type)
            g_string_append_printf(text, "%s%s%s", text->len ? "," : "",
                                   entry->denies || entry->inverted ? "-" : "", entry->name);
    }
    const char *list = arena_keep(arena, g_string_free(text, false), g_free);
    return *list ? list : NULL;
}

static const char *flags_text(struct arena *arena, const Waka__Reservation *reservation)
{
    const char *flags = "";
    if (reservation->flags & RESERVATION_FLAG(IGNRSV))
        add_item(arena, &flags, "OVERLAP");
    if (reservation->flags & RESERVATION_FLAG(IGNJOBRSV))
        add_item(arena, &flags, "IGNORE_JOBS");
    if (reservation->window->period != PERIOD(ONCE))
        add_item(arena, &flags, reservation->window->period == PERIOD(DAY) ? "DAILY" : "WEEKLY");
    if (*reservation->selection->hosts)
        add_item(arena, &flags, "SPEC_NODES");
    if (!(reservation->flags & RESERVATION_FLAG(BYNAME)))
        add_item(arena, &flags, "MAGNETIC");
    return flags;
}

static void add_holdings(struct arena *arena, const Waka__Reservation *reservation,
                         struct reservation_facts *facts)
{
    char **hosts = arena_array(arena, char *, reservation->n_shares + 1);
    size_t count = 0;
    for (size_t i = 0; i < reservation->n_shares; i++) {
        const Waka__Share *share = reservation->shares[i];
        if (!share_is_global(share))
            hosts[count++] = share->node;
        for (size_t at = 0; share_is_global(share) && at < share->resources->n_gres; at++)
            add_item(arena, &facts->licences,
                     arena_printf(arena, "%s:%u", share->resources->gres[at]->name,
                                  share->resources->gres[at]->count));
    }
    facts->hosts = count ? slurm_hosts(arena, hosts, count) : NULL;
}

static struct reservation_facts facts_of(struct cli *cli, const Waka__ReservationView *view)
{
    const Waka__Reservation *reservation = view->reservation;
    Waka__Span span = next_occurrence(view);
    struct reservation_facts facts = {
        .name = reservation->name,
        .state = span.start_s <= cli->moment.now_s ? "ACTIVE" : "INACTIVE",
        .flags = flags_text(cli->arena, reservation),
        .users = admitted(cli->arena, reservation->acl, ACL_TYPE(USER)),
        .groups = admitted(cli->arena, reservation->acl, ACL_TYPE(GROUP)),
        .accounts = admitted(cli->arena, reservation->acl, ACL_TYPE(ACCOUNT)),
        .start_s = span.start_s,
        .end_s = span.end_s,
        .duration_s = span.end_s ? span.end_s - span.start_s : DURATION_INFINITE_S,
        .nodes = view->nodes,
        .cpus = (int64_t)view->procs,
    };
    for (size_t i = 0; i < reservation->selection->n_features; i++)
        add_item(cli->arena, &facts.features, reservation->selection->features[i]);
    add_holdings(cli->arena, reservation, &facts);
    return facts;
}

static struct slurm_table *new_table(struct cli *cli, const struct slurm_calendar *calendar)
{
    return slurm_table_new(cli, fields,
                           (struct slurm_wording){*calendar, "Unknown", "UNLIMITED", true});
}

/* Of those called `name`, or of all if that is NULL. */
static bool print_reservations(struct cli *cli, struct slurm_table *table, const GPtrArray *views,
                               const char *name)
{
    for (unsigned i = 0; i < views->len; i++) {
        const Waka__ReservationView *view = views->pdata[i];
        struct reservation_facts facts = facts_of(cli, view);
        if (!name || reservation_is_called(view->reservation, name))
            slurm_table_add(table, &facts);
    }
    if (slurm_table_flush(table))
        return true;
    if (name)
        cli_print(cli, "Reservation %s not found\n", cli_one_line(cli, name));
    else
        cli_print(cli, "No reservations in the system\n");
    cli->exit_status = name ? EXIT_REFUSED : 0;
    return true;
}

bool reservations_show(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    const GPtrArray *views = list_reservations(cli, NULL, false, error);
    if (!views)
        return slurm_fail_loading(cli, "reservations", error);
    struct slurm_table *table = new_table(cli, &scontrol->calendar);
    slurm_table_use_template(table, scontrol_template(scontrol, template));
    return print_reservations(cli, table, views, *words);
}

bool reservations_print_table(struct cli *cli, const struct slurm_calendar *calendar,
                              GError **error)
{
    const GPtrArray *views = list_reservations(cli, NULL, false, error);
    if (!views)
        return slurm_fail_loading(cli, "reservations", error);
    size_t width = strlen("RESV_NAME");
    for (unsigned i = 0; i < views->len; i++)
        width = MAX(width, strlen(((Waka__ReservationView *)views->pdata[i])->reservation->name));
    struct slurm_table *table = new_table(cli, calendar);
    slurm_table_use_letters(
        table, arena_printf(cli->arena, "%%%zun  %%.8t  %%.19s  %%.19e  %%.11d  %%N", width));
    if (views->len)
        slurm_table_print_headings(table);
    return print_reservations(cli, table, views, NULL);
}

/* Creating */

/* Unless its flags say otherwise, it is only for jobs that name it, and overlaps no other. */
static bool read_flags(struct cli *cli, const char *list, uint32_t *flags, GError **error)
{
    for (char **flag = slurm_list(cli, list); *flag; flag++) {
        if (scontrol_word_is(*flag, "MAINTENANCE", 3) || scontrol_word_is(*flag, "OVERLAP", 1))
            *flags = (*flags & ~RESERVATION_FLAG(DEDICATEDRESOURCE)) | RESERVATION_FLAG(IGNRSV) |
                     RESERVATION_FLAG(IGNSTATE);
        else if (scontrol_word_is(*flag, "IGNORE_JOBS", 1))
            *flags |= RESERVATION_FLAG(IGNJOBRSV);
        else if (scontrol_word_is(*flag, "MAGNETIC", 3))
            *flags &= ~RESERVATION_FLAG(BYNAME);
        else
            return fail_usage(
                error,
                "the flag %s is unsupported: there are MAINT, OVERLAP, IGNORE_JOBS and "
                "MAGNETIC; a reservation that recurs is an SRCFG",
                *flag);
    }
    return true;
}

/* Slurm asks for all of several lists, and Waka for any. */
static bool read_admitted(struct arena *arena, Waka__AclEntry__Type type, const char *list,
                          Waka__Acl *acl, GError **error)
{
    if (acl->n_entries || *list == '-' || strstr(list, ",-"))
        return fail_usage(error, "give one of Users, Groups and Accounts, without `-`; `waka "
                                 "reservation create --acl` can say more");
    return acl_parse(arena, type, list, acl, error);
}

static bool read_duration(const char *text, Waka__Timing *timing, GError **error)
{
    if (!slurm_duration_parse(text, &timing->duration_s, error))
        return false;
    return timing->duration_s || fail_usage(error, "a duration must be more than 0");
}

static bool read_key(struct scontrol *scontrol, const char *word, Waka__CreateReservation *wanted,
                     GError **error)
{
    struct cli *cli = scontrol->cli;
    struct moment moment = scontrol->calendar.moment;
    char *value = (char *)scontrol_value(word);
    guint64 count;
    if (!value)
        return scontrol_word_is(word, "reservation", 3) ||
               fail_usage(error, "'%s' is not like Key=Value", word);
    if (scontrol_word_is(word, "StartTime", 1))
        return (wanted->timing->starts_now = g_ascii_strcasecmp(value, "now") == 0) ||
               slurm_date_parse(value, moment, SLURM_NEXT, &wanted->timing->start_s, error);
    if (scontrol_word_is(word, "EndTime", 1))
        return slurm_date_parse(value, moment, SLURM_NEXT, &wanted->timing->end_s, error);
    if (scontrol_word_is(word, "Duration", 1))
        return read_duration(value, wanted->timing, error);
    if (scontrol_word_is(word, "Flags", 2))
        return read_flags(cli, value, &wanted->flags, error);
    if (scontrol_word_is(word, "Users", 1))
        return read_admitted(cli->arena, ACL_TYPE(USER), value, wanted->acl, error);
    if (scontrol_word_is(word, "Groups", 1))
        return read_admitted(cli->arena, ACL_TYPE(GROUP), value, wanted->acl, error);
    if (scontrol_word_is(word, "Accounts", 1))
        return read_admitted(cli->arena, ACL_TYPE(ACCOUNT), value, wanted->acl, error);

    if (scontrol_word_is(word, "ReservationName", 3))
        wanted->name = value;
    else if (scontrol_word_is(word, "Nodes", 5))
        wanted->selection->hosts = value;
    else if (scontrol_word_is(word, "Features", 2))
        arena_append(cli->arena, wanted->selection, features, value);
    else if ((scontrol_word_is(word, "NodeCnt", 5) || scontrol_word_is(word, "NodeCount", 5)) &&
             g_ascii_string_to_unsigned(value, 10, 1, INT32_MAX, &count, NULL))
        wanted->selection->task_count = count;
    else
        return fail_usage(error, "%s is unsupported here; see `waka reservation create --help`",
                          word);
    return true;
}

/* A name in Slurm's form spells whole names, where Waka could take it for a pattern. */
static bool spell_hosts(struct arena *arena, Waka__Selection *selection, GError **error)
{
    if (!*selection->hosts || g_ascii_strcasecmp(selection->hosts, "ALL") == 0)
        return true;
    char **names = slurm_hosts_parse(arena, selection->hosts, error);
    if (names)
        selection->hosts = (char *)slurm_hosts(arena, names, g_strv_length(names));
    return names;
}

bool reservations_create(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    Waka__CreateReservation wanted = WAKA__CREATE_RESERVATION__INIT;
    wanted.timing = arena_message(cli->arena, waka__timing);
    wanted.selection = arena_message(cli->arena, waka__selection);
    wanted.acl = arena_message(cli->arena, waka__acl);
    wanted.flags = RESERVATION_FLAG(BYNAME) | RESERVATION_FLAG(DEDICATEDRESOURCE);
    if (*words && !scontrol_value(*words))
        wanted.name = (char *)*words++;
    for (; *words; words++)
        if (!read_key(scontrol, *words, &wanted, error))
            return false;
    Waka__Timing *timing = wanted.timing;
    if (!(timing->starts_now || timing->start_s) || !(timing->end_s || timing->duration_s) ||
        !(*wanted.selection->hosts || wanted.selection->task_count))
        return fail_usage(error, "a reservation needs StartTime, EndTime or Duration, and Nodes or "
                                 "NodeCnt");
    timing->duration_s = slurm_is_unlimited(timing->duration_s) ? 0 : timing->duration_s;
    const Waka__Reply *reply = spell_hosts(cli->arena, wanted.selection, error)
                                   ? cli_ask_verb(cli, reservation, create, &wanted, error)
                                   : NULL;
    if (reply)
        cli_print(cli, "Reservation created: %s\n", reply->reservation->create->reservation->name);
    return reply;
}

bool reservations_delete(struct scontrol *scontrol, const char *const *words, GError **error)
{
    if (!*words || words[1])
        return fail_usage(error, "the form is: scontrol delete ReservationName=NAME");
    Waka__ReleaseReservation release = WAKA__RELEASE_RESERVATION__INIT;
    release.id = (char *)*words;
    return cli_ask_verb(scontrol->cli, reservation, release, &release, error);
}
