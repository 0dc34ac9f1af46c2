#include "sched/config/named_limits.h"

#include "sched/config/values.h"
#include "sched/resource/gres.h"

enum {
    NAMED_LIMITS_MAX = 1024 /* Of one credential. */
};

/* Reading */

/* What is inside the first pair of brackets, which it steps past; or NULL if there is none. */
static char *take_brackets(struct arena *arena, const char **text)
{
    size_t length = strcspn(*text, "]");
    if (**text != '[' || !(*text)[length])
        return NULL;
    char *inside = arena_substring(arena, *text + 1, length - 1);
    *text += length + 1;
    return inside;
}

static bool read_target(struct arena *arena, const char *text, struct named_limit *named,
                        GError **error)
{
    const char *rest = text;
    char *kind = take_brackets(arena, &rest);
    char *colon = kind ? strchr(kind, ':') : NULL;
    if (colon)
        *colon = '\0';
    if (!kind || *rest || !names_include("USER GROUP", kind) ||
        (colon && (!colon[1] || strpbrk(colon + 1, ",:"))))
        return fail(error, INVALID, "'%s' is not [USER], [GROUP], [USER:name] or [GROUP:name]",
                    text);
    named->target.kind = names_include("USER", kind) ? CREDENTIAL_USER : CREDENTIAL_GROUP;
    named->target.name = colon ? colon + 1 : NULL;
    return true;
}

/* One spelling for each limit, such as `MAXGRES[gpus:h100][USER:ann]`. */
static const char *full_name(struct arena *arena, const char *stem, const struct named_limit *named)
{
    GString *name = g_string_new(stem);
    if (g_str_has_suffix(stem, "GRES"))
        g_string_append_printf(name, "[%s]", named->gres);
    if (named->target.kind != CREDENTIAL_KINDS)
        g_string_append_printf(name, "[%s%s%s]",
                               named->target.kind == CREDENTIAL_USER ? "USER" : "GROUP",
                               named->target.name ? ":" : "", named->target.name ?: "");
    return arena_keep(arena, g_string_free(name, false), g_free);
}

/* The brackets after the stem say what it counts, and whom it binds. Returns its full name. */
static const char *read_name(struct arena *arena, const char *stem, const char *brackets,
                             struct named_limit *named, GError **error)
{
    named->target = WHOLE_CREDENTIAL;
    if (g_str_has_suffix(stem, "GRES"))
        named->gres = read_gres_name(arena, take_brackets(arena, &brackets) ?: "", error);
    else
        named->gres = g_str_has_suffix(stem, "GPU") ? GRES_GPUS : "";
    if (!named->gres || (*brackets && !read_target(arena, brackets, named, error)))
        return NULL;
    return full_name(arena, stem, named);
}

const char *named_limit_spelling(struct arena *arena, const struct parameter *row,
                                 const char *typed)
{
    return read_name(arena, proper_name(arena, row->names), typed + strcspn(typed, "["),
                     &(struct named_limit){0}, NULL)
               ?: typed;
}

static bool check_target(const struct reading *reading, const struct named_limit *named,
                         GError **error)
{
    return named->target.kind == CREDENTIAL_KINDS ||
           ((named->kind == NAMED_RUNNING || named->kind == NAMED_SUBMITTED) &&
            !names_include("USERCFG GROUPCFG", reading->setting.key)) ||
           fail(error, INVALID,
                "[USER] and [GROUP] are only for MAXGPU, MAXGRES and MAXSUBMITJOBS, on an account, "
                "class or QOS");
}

static bool parse_named_limit(struct reading *reading, const char *text, GError **error)
{
    static const struct parameter a_count = {.variant = LIMIT_COUNT_FROM_ZERO};
    const struct named_limit **latest = reading->field;
    struct named_limit *named = arena_array(reading->config->arena, struct named_limit, 1);
    *named = (struct named_limit){reading->parameter->variant, .earlier = *latest,
                                  .count = *latest ? (*latest)->count + 1 : 1};
    if (named->count > NAMED_LIMITS_MAX)
        return fail(error, INVALID, "past the limit of %d such settings for one credential",
                    NAMED_LIMITS_MAX);
    const char *name = read_name(reading->config->arena, reading->setting.attribute,
                                 reading->setting.brackets, named, error);
    if (!name || !check_target(reading, named, error))
        return false;
    reading->setting.attribute = name;
    if (named->kind > NAMED_OVERRIDE && strchr(text, ','))
        return fail(error, INVALID, "it has no soft limit: write one whole number");
    struct reading inner = {reading->config, &a_count, reading->setting, &named->limit};
    if (!limit_type.parse(&inner, text, error))
        return false;
    reading->config->has_submit_limits |= named->kind == NAMED_SUBMITTED && named->limit.set;
    *latest = named;
    return true;
}

const struct value_type named_limit_type = {"limit", parse_named_limit};

/* Looking up */

const struct named_limit *named_limit_on(const GPtrArray *limits, const char *gres)
{
    for_each_named_limit (named, limits)
        if (g_str_equal(named->gres, gres))
            return named;
    return NULL;
}

static void add_latest(GPtrArray *limits, const struct named_limit *named,
                       enum named_limit_kind kind, struct limit_target target)
{
    for (; named; named = named->earlier)
        if (named->kind == kind && named->target.kind == target.kind &&
            g_strcmp0(named->target.name, target.name) == 0 && !named_limit_on(limits, named->gres))
            g_ptr_array_insert(limits, 0, (void *)named);
}

GPtrArray *named_limits_of(const struct credential_settings *settings, enum named_limit_kind kind,
                           struct limit_target target)
{
    GPtrArray *limits = g_ptr_array_new_null_terminated(0, NULL, true);
    add_latest(limits, settings->named_limits, kind, target);
    if (target.name)
        add_latest(limits, settings->named_limits, kind, (struct limit_target){target.kind});
    for (unsigned i = limits->len; i-- > 0;)
        if (!((const struct named_limit *)limits->pdata[i])->limit.set)
            g_ptr_array_remove_index(limits, i);
    return limits;
}
