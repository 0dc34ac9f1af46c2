/* The values that only SRCFG has, and how they add up to a reservation. */
#include "sched/config/acl.h"
#include "sched/config/unit.h"
#include "sched/config/values.h"
#include "sched/resource/gres.h"
#include "sched/text/units.h"

#define DAY_S 86400
#define WEEK_S (7 * DAY_S)
#define EVERY_DAY 0x7fu

static bool parse_clock(struct reading *reading, const char *text, GError **error)
{
    const char *colon = strchr(text, ':');
    g_autofree char *full = g_strconcat(text, colon && !strchr(colon + 1, ':') ? ":00" : "", NULL);
    int64_t *offset_s = reading->field;
    if (!duration_parse(full, offset_s, NULL))
        return fail(error, INVALID, "'%s' is not a time such as 8:00 or 5:17:00:00", text);
    if (!colon && *offset_s > 0 && *offset_s <= 24)
        remark_on(reading, WARNING, "%s=%s is %s seconds after midnight; did you mean %s:00?",
                  reading_name(reading), text, text, text);
    return true;
}

static unsigned day_bits(const char *word)
{
    static const char *const days[] = {"SUNDAY",   "MONDAY", "TUESDAY", "WEDNESDAY",
                                       "THURSDAY", "FRIDAY", "SATURDAY"};
    for (unsigned day = 0; day < G_N_ELEMENTS(days); day++)
        if (!g_ascii_strncasecmp(word, days[day], MAX(strlen(word), 3)))
            return 1u << day;
    return names_include("ALL", word) ? EVERY_DAY : 0;
}

static bool parse_days(struct reading *reading, const char *text, GError **error)
{
    unsigned days = 0;
    char **word = reading_split(reading, text, ",:;|+- []");
    for (; *word && day_bits(*word); word++)
        days |= day_bits(*word);
    if (*word || !days)
        return fail(error, INVALID, "'%s' is not a day such as MON, or ALL", *word ?: text);
    if (strchr(text, '-'))
        remark_on(reading, WARNING, "DAYS=%s is only the days named, not those between them", text);
    *(unsigned *)reading->field = days;
    return true;
}

static void warn_of_two_fields(struct reading *reading, const char *list)
{
    for (char **entry = reading_split(reading, list, ",| *!^&+-=<>"); *entry; entry++) {
        int64_t duration_s;
        read_duration(reading, *entry, &duration_s, NULL);
    }
}

static bool parse_acl(struct reading *reading, const char *text, GError **error)
{
    Waka__AclEntry__Type type = reading->parameter->variant;
    g_autoptr(GString) list = g_string_new(text);
    if (g_string_replace(list, "~", "", 0))
        remark_on(reading, UNSUPPORTED, "the modifier ~ has no effect: the entry always counts");
    if (type == ACL_TYPE(DURATION))
        warn_of_two_fields(reading, list->str);
    return acl_parse(reading->config->arena, type, list->str, reading->field, error);
}

static bool parse_max_time(struct reading *reading, const char *text, GError **error)
{
    Waka__Acl *acl = reading->field;
    waka__acl__init(acl);
    if (!parse_acl(reading, text, error))
        return false;
    bool is_old_key = g_str_equal(reading->setting.line->key, "SRMAXTIME");
    for (size_t i = 0; i < acl->n_entries; i++)
        acl->entries[i]->required |= is_old_key;
    if (is_old_key && !strchr(text, '*'))
        reading->setting.value = arena_printf(reading->config->arena, "%s*", text);
    return true;
}

static bool parse_owner(struct reading *reading, const char *text, GError **error)
{
    Waka__AclEntry **owner = reading->field;
    if (names_include("ACCOUNT:*", text))
        remark_on(reading, MAUI, "Maui dropped OWNER=ACCOUNT:, and knew it only as ACCT:");
    return (*owner = acl_parse_owner(reading->config->arena, text, error)) != NULL;
}

static bool parse_task(struct reading *reading, const char *text, GError **error)
{
    g_autoptr(GString) kept = g_string_new("");
    for (char **part = reading_split(reading, text, ",; "); *part; part++) {
        if (names_include("SWAP:* SWAP=* DISK:* DISK=*", *part))
            remark_on(reading, UNSUPPORTED, "%s has no effect: Waka does not count swap or disk",
                      *part);
        else
            g_string_append_printf(kept, "%s%s", kept->len ? "," : "", *part);
    }
    Waka__Task **task = reading->field;
    *task = task_parse(reading->config->arena, kept->len ? kept->str : text, error);
    for (size_t i = 0; *task && i < (*task)->resources->n_gres; i++)
        reading->config->has_gres_types |= gres_has_type((*task)->resources->gres[i]->name);
    return *task != NULL;
}

static bool parse_features(struct reading *reading, const char *text, GError **error)
{
    if (strchr(text, ','))
        remark_on(reading, MAUI, "nodes need each of %s, which Maui took for one feature", text);
    return names_type.parse(reading, text, error);
}

const struct value_type clock_type = {"time", parse_clock};
const struct value_type days_type = {"`MON,TUE,...` or `ALL`", parse_days};
const struct value_type acl_type = {"ACL entries", parse_acl, .accumulates = true};
const struct value_type max_time_type = {"ACL entries", parse_max_time};
const struct value_type owner_type = {"`KIND:name`", parse_owner};
const struct value_type task_type = {"`PROCS:n,MEM:n,gres:NAME:n`", parse_task};
const struct value_type features_type = {"names", parse_features};

/* The whole */

static const struct setting *given(struct config *config, const struct standing_draft *draft,
                                   const char *attribute)
{
    return record_find(config, "SRCFG", draft->settings.name, attribute);
}

static void warn_unless_read(struct config *config, const struct standing_draft *draft,
                             const char *attribute, bool is_read, const char *reason)
{
    const struct setting *setting = given(config, draft, attribute);
    if (setting && !is_read)
        remark(config, setting->line, REMARK_UNSUPPORTED, "%s has no effect %s", attribute, reason);
}

static void warn_of_unread_times(struct config *config, const struct standing_draft *draft)
{
    enum standing_period period = draft->settings.period;
    bool repeats = period != PERIOD_INFINITY;
    warn_unless_read(config, draft, "DAYS",
                     period == PERIOD_DAY || draft->settings.days == EVERY_DAY,
                     "unless PERIOD is DAY");
    warn_unless_read(config, draft, "WSTARTTIME", period == PERIOD_WEEK, "unless PERIOD is WEEK");
    warn_unless_read(config, draft, "WENDTIME", period == PERIOD_WEEK, "unless PERIOD is WEEK");
    warn_unless_read(config, draft, "STARTTIME", repeats, "when PERIOD is INFINITY");
    warn_unless_read(config, draft, "ENDTIME", repeats, "when PERIOD is INFINITY");
}

/* Settles one end of the window, from `weekly` if that is given for a weekly reservation. Returns
 * the line that set it. */
static Waka__ConfigLine *settle_edge(struct config *config, const struct standing_draft *draft,
                                     const char *weekly, int64_t weekly_s, int64_t *edge_s)
{
    const struct setting *plain = given(config, draft, weekly + 1);
    const struct setting *of_week = given(config, draft, weekly);
    if (draft->settings.period == PERIOD_WEEK && of_week) {
        warn_unless_read(config, draft, weekly + 1, false, "beside its weekly form");
        *edge_s = weekly_s;
        return of_week->line;
    }
    if (draft->settings.period == PERIOD_WEEK && plain)
        remark(config, plain->line, REMARK_MAUI,
               "%s counts from Sunday 00:00, but for PERIOD=WEEK Maui read only %s", weekly + 1,
               weekly);
    return plain ? plain->line : draft->line;
}

static void settle_window(struct config *config, struct standing_draft *draft)
{
    struct standing_reservation *standing = &draft->settings;
    if (standing->period == PERIOD_INFINITY) {
        standing->start_s = standing->end_s = 0;
        return;
    }
    int64_t period_s = standing->period == PERIOD_WEEK ? WEEK_S : DAY_S;
    const char *period = standing->period == PERIOD_WEEK ? "week" : "day";
    Waka__ConfigLine *start_line =
        settle_edge(config, draft, "WSTARTTIME", draft->week_start_s, &standing->start_s);
    Waka__ConfigLine *end_line =
        settle_edge(config, draft, "WENDTIME", draft->week_end_s, &standing->end_s);
    standing->end_s = standing->end_s ?: period_s;
    if (standing->end_s <= standing->start_s)
        standing->end_s += period_s;
    if (standing->start_s >= period_s)
        remark(config, start_line, REMARK_ERROR, "the start is past the end of the %s", period);
    else if (standing->end_s > standing->start_s + period_s)
        remark(config, end_line, REMARK_ERROR, "the window is longer than its PERIOD, a %s",
               period);
    else if (standing->end_s > period_s)
        remark(config, end_line, REMARK_MAUI,
               "the window runs on into the next %s, which in Maui it could not", period);
}

void standing_finish(struct config *config, struct standing_draft *draft)
{
    struct standing_reservation *standing = &draft->settings;
    warn_of_unread_times(config, draft);
    settle_window(config, draft);
    standing->flags |= draft->access_flags;
    if (standing->partition && g_str_equal(standing->partition, "ALL"))
        standing->partition = NULL;
    for (size_t i = 0; i < draft->max_time.n_entries; i++)
        arena_append(config->arena, &draft->acl, entries, draft->max_time.entries[i]);
    standing->acl = &draft->acl;
}
