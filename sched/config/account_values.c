/* Parsers for the types of value that only accounts and charges have. */
#include "sched/config/values.h"
#include "sched/resource/gres.h"
#include "sched/text/charges.h"

#define RATE_MAX 1000000
#define RATES_MAX 1024

/* The tree */

static bool parse_parent(struct reading *reading, const char *text, GError **error)
{
    if (g_str_equal(reading->setting.index, DEFAULT_NAME))
        return fail(error, INVALID, "each account names its own parent");
    return name_type.parse(reading, text, error);
}

static bool parse_shares(struct reading *reading, const char *text, GError **error)
{
    if (!count_type.parse(reading, text, error))
        return false;
    reading->config->fairshare.by_tree = true;
    return true;
}

static bool parse_user_shares(struct reading *reading, const char *text, GError **error)
{
    struct arena *arena = reading->config->arena;
    const char *brackets = reading->setting.brackets, *user = strchr(brackets, ':') + 1;
    size_t length = strcspn(user, ",:]");
    if (length == 0 || !g_str_equal(user + length, "]"))
        return fail(error, INVALID, "'%s' is not [USER:name]", brackets);
    const struct user_shares **latest = reading->field;
    struct user_shares *shares = arena_array(arena, struct user_shares, 1);
    *shares = (struct user_shares){arena_substring(arena, user, length), .earlier = *latest};
    reading->setting.attribute = arena_printf(arena, "SHARES[USER:%s]", shares->user);
    struct reading inner = *reading;
    inner.field = &shares->shares;
    if (!parse_shares(&inner, text, error))
        return false;
    *latest = shares;
    return true;
}

static bool parse_name_list(struct reading *reading, const char *text, GError **error)
{
    const struct name_list **latest = reading->field;
    struct name_list *list = arena_array(reading->config->arena, struct name_list, 1);
    list->earlier = *latest;
    struct reading inner = *reading;
    inner.field = &list->names;
    if (!names_type.parse(&inner, text, error))
        return false;
    for (const char *const *name = list->names; *name; name++)
        if (strchr("@!", **name))
            return fail(error, INVALID, "'%s' is not a plain name; groups go in MEMBERGLIST",
                        *name);
    *latest = list;
    return true;
}

static bool parse_day(struct reading *reading, const char *text, GError **error)
{
    if (names_include("NONE", text)) {
        *(unsigned *)reading->field = 0;
        return true;
    }
    g_auto(GStrv) parts = g_strsplit(text, "-", -1);
    guint64 year, month, day;
    if (g_strv_length(parts) != 3 ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1970, 9998, &year, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, 12, &month, NULL) ||
        !g_ascii_string_to_unsigned(parts[2], 10, 1, 31, &day, NULL) ||
        !g_date_valid_dmy(day, month, year))
        return fail(error, INVALID, "'%s' is not a day such as 2027-12-31", text);
    GDate date = {0};
    g_date_set_dmy(&date, day, month, year);
    *(unsigned *)reading->field = g_date_get_julian(&date);
    return true;
}

/* Charges */

/* Of the resource that `name` stands for. NULL on failure. */
static int64_t *rate_slot(struct reading *reading, struct charge_rates *rates, const char *name,
                          GError **error)
{
    struct arena *arena = reading->config->arena;
    if (names_include("PROCS PROC CPU CPUS", name))
        return &rates->proc;
    if (names_include("MEM MEMORY", name))
        return &rates->memory_gb;
    if (names_include("NODE NODES", name) || rates->n_gres == RATES_MAX) {
        (void)fail(error, INVALID, "rates are for procs, mem and up to %d generic resources",
                   RATES_MAX);
        return NULL;
    }
    bool is_gpu = !g_ascii_strncasecmp(name, "gpu", 3) && gres_base_length(name) == 3;
    const Waka__Gres *gres = gres_parse(
        arena, arena_printf(arena, "%s%s:1", is_gpu ? GRES_GPUS : "", name + (is_gpu ? 3 : 0)),
        error);
    if (!gres)
        return NULL;
    for (size_t i = 0; i < rates->n_gres; i++)
        if (g_str_equal(rates->gres[i].name, gres->name))
            return &rates->gres[i].rate;
    arena_append(arena, rates, gres, ((struct gres_rate){gres->name, -1}));
    return &rates->gres[rates->n_gres - 1].rate;
}

static bool add_rate(struct reading *reading, struct charge_rates *rates, const char *entry,
                     GError **error)
{
    const char *colon = strrchr(entry, ':');
    if (!colon || colon == entry)
        return fail(error, INVALID, "'%s' is not RESOURCE:RATE, such as procs:1 or gpus:h100:20",
                    entry);
    g_autofree char *name = g_strndup(entry, colon - entry);
    int64_t *rate = rate_slot(reading, rates, name, error);
    if (rate && *rate >= 0)
        return fail(error, INVALID, "%s has two rates", name);
    return rate && thousandths_parse(colon + 1, RATE_MAX, rate, error);
}

static bool parse_charge_rates(struct reading *reading, const char *text, GError **error)
{
    struct charge_rates *rates = arena_array(reading->config->arena, struct charge_rates, 1);
    rates->proc = rates->memory_gb = -1; /* Not given yet. */
    for (char **entry = reading_split(reading, text, ", "); *entry; entry++)
        if (!add_rate(reading, rates, *entry, error))
            return false;
    if (rates->proc < 0)
        remark_on(reading, WARNING,
                  "CHARGERATE has no rate for procs, which are then free; if that is meant, add "
                  "procs:0");
    rates->proc = MAX(rates->proc, 0);
    rates->memory_gb = MAX(rates->memory_gb, 0);
    *(const struct charge_rates **)reading->field = rates;
    reading->config->has_charge_rates = true;
    return true;
}

static bool parse_charge_factor(struct reading *reading, const char *text, GError **error)
{
    reading->config->has_charge_rates = true;
    return thousandths_parse(text, 1000, reading->field, error);
}

const struct value_type parent_type = {"name", parse_parent};
const struct value_type shares_type = {"integer", parse_shares};
const struct value_type user_shares_type = {"integer", parse_user_shares};
const struct value_type name_list_type = {"names", parse_name_list, .accumulates = true,
                                          .may_be_empty = true};
const struct value_type day_type = {"`YYYY-MM-DD`", parse_day};
const struct value_type charge_rates_type = {"`RESOURCE:RATE,...`", parse_charge_rates};
const struct value_type charge_factor_type = {"number", parse_charge_factor};
