#include "sched/config/values.h"

#include <inttypes.h>
#include <math.h>

#include "proto/base/idioms.h"
#include "sched/text/hostlist.h"
#include "sched/text/units.h"

#define LIST_SEPARATORS ", :\t[]"
#define NAME_LENGTH_MAX 255
#define LIKELY_DAYS_MIN 7
#define LIKELY_DAYS_MAX 3660

const char *reading_name(const struct reading *reading)
{
    return *reading->setting.attribute ? reading->setting.attribute : reading->setting.key;
}

char **reading_split(struct reading *reading, const char *text, const char *separators)
{
    GPtrArray *pieces = arena_list(reading->config->arena);
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        g_ptr_array_add(pieces, arena_substring(reading->config->arena, text, length));
        text += length;
    }
    g_ptr_array_add(pieces, NULL);
    return (char **)pieces->pdata;
}

const char *keyword_or_name(const char *name)
{
    if (!g_ascii_strcasecmp(name, DEFAULT_NAME))
        return DEFAULT_NAME;
    return g_ascii_strcasecmp(name, "ALL") ? name : "ALL";
}

/* No effect */

static bool parse_ignored(struct reading *reading, const char *text, GError **error)
{
    remark_on(reading, NOTE, "%s", reading->parameter->doc);
    reading->has_no_effect = true;
    return true;
}

static bool parse_unsupported(struct reading *reading, const char *text, GError **error)
{
    if (reading->parameter->restricts)
        remark_on(reading, UNENFORCED, "%s would not be enforced: %s", reading_name(reading),
                  reading->parameter->doc);
    else
        remark_on(reading, UNSUPPORTED, "%s has no effect: %s", reading_name(reading),
                  reading->parameter->doc);
    reading->has_no_effect = true;
    return true;
}

static bool parse_fixed(struct reading *reading, const char *text, GError **error)
{
    if (!names_include(reading->parameter->choices->names, text))
        return parse_unsupported(reading, text, error);
    return parse_ignored(reading, text, error);
}

/* Numbers */

void remark_on_zero(struct reading *reading)
{
    remark_on(reading, ZERO,
              "%s=0 means no limit, as in Maui, and closes nothing: write NONE for no limit, or "
              "close with a class's DISABLED=TRUE or a quota of 0 slots",
              reading_name(reading));
}

bool read_integer(const char *text, int64_t min, int64_t max, int64_t *number, GError **error)
{
    if (g_ascii_string_to_signed(text, 10, min, max, number, NULL))
        return true;
    return fail(error, INVALID, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text,
                min, max);
}

static bool parse_count(struct reading *reading, const char *text, GError **error)
{
    /* Sites write weights as `1.0`, too. */
    const char *point = strchr(text, '.');
    bool is_whole = point && point > text && !point[1 + strspn(point + 1, "0")];
    g_autofree char *digits = is_whole ? g_strndup(text, point - text) : g_strdup(text);
    return read_integer(digits, reading->parameter->min, reading->parameter->max ?: INT32_MAX,
                        reading->field, error);
}

bool read_real(const char *text, double *number, GError **error)
{
    char *end;
    double value = g_ascii_strtod(text, &end);
    if (end == text || *end || !isfinite(value) || value < 0)
        return fail(error, INVALID, "'%s' is not a number such as 0.75", text);
    *number = value;
    return true;
}

static bool parse_real(struct reading *reading, const char *text, GError **error)
{
    double value, max = (double)(reading->parameter->max ?: INT32_MAX);
    if (!read_real(text, &value, error))
        return false;
    if (value > max)
        return fail(error, INVALID, "%s is more than %.0f", text, max);
    *(double *)reading->field = value;
    return true;
}

static const char *format_duration(struct reading *reading, int64_t duration_s)
{
    return arena_keep(reading->config->arena, duration_format(duration_s), g_free);
}

bool read_duration(struct reading *reading, const char *text, int64_t *duration_s, GError **error)
{
    if (!duration_parse(text, duration_s, error))
        return false;
    const char *colon = strchr(text, ':');
    if (colon && colon == strrchr(text, ':') && *duration_s > 0)
        remark_on(
            reading, MAUI,
            "%s %s is minutes and seconds, but Maui read hours and minutes: write %s or %s:00",
            reading_name(reading), text, format_duration(reading, *duration_s), text);
    if (!colon && *text == '0' && *duration_s > 7)
        remark_on(reading, MAUI, "%s %s is decimal, but Maui read it as octal",
                  reading_name(reading), text);
    return true;
}

static bool parse_duration(struct reading *reading, const char *text, GError **error)
{
    int64_t duration_s;
    if (!read_duration(reading, text, &duration_s, error))
        return false;
    if (duration_s < reading->parameter->min)
        return fail(error, INVALID, "%s is less than %s", text,
                    format_duration(reading, reading->parameter->min));
    if (reading->parameter->max && duration_s > reading->parameter->max)
        return fail(error, INVALID, "%s is more than %s", text,
                    format_duration(reading, reading->parameter->max));
    *(int64_t *)reading->field = duration_s;
    reading->setting.value = format_duration(reading, duration_s);
    return true;
}

/* What is deleted cannot be brought back by a rollback. */
static bool parse_keep_time(struct reading *reading, const char *text, GError **error)
{
    if (g_ascii_string_to_unsigned(text, 10, LIKELY_DAYS_MIN, LIKELY_DAYS_MAX, NULL, NULL))
        remark_on(reading, SUSPECT,
                  "%s %s is seconds, after which records are deleted; for days write %s:00:00:00",
                  reading_name(reading), text, text);
    return parse_duration(reading, text, error);
}

static bool parse_size(struct reading *reading, const char *text, GError **error)
{
    return size_parse(text, BARE_MEGABYTES, reading->field, error);
}

/* Words */

static bool parse_boolean(struct reading *reading, const char *text, GError **error)
{
    bool is_true = names_include("TRUE ON YES 1", text);
    if (!is_true && !names_include("FALSE OFF NO 0", text))
        return fail(error, INVALID, "'%s' is not TRUE or FALSE", text);
    *(bool *)reading->field = is_true;
    reading->setting.value = is_true ? "TRUE" : "FALSE";
    return true;
}

char *choices_format(const struct choice *choices, const char *quote)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; choices && choices->names; choices++)
        if (!choices->unsupported)
            g_ptr_array_add(names, (void *)choices->names);
    GString *text = g_string_new("");
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i], *joint = i + 1 == names->len ? " or " : ", ";
        g_string_append_printf(text, "%s%s%.*s%s", i ? joint : "", quote, (int)strcspn(name, " "),
                               name, quote);
    }
    return g_string_free(text, false);
}

static const struct choice *find_choice(struct reading *reading, const char *word)
{
    const struct choice *choice = reading->parameter->choices;
    while (choice->names && !names_include(choice->names, word))
        choice++;
    if (choice->unsupported)
        remark(reading->config, reading->setting.line,
               choice->restricts ? REMARK_UNENFORCED : REMARK_UNSUPPORTED,
               "%s %s has no effect: %s", reading_name(reading), word, choice->unsupported);
    if (choice->maui && reading->setting.line) /* A default has no line. */
        remark_on(reading, MAUI, "%s %s: %s", reading_name(reading), word, choice->maui);
    return choice->names ? choice : NULL;
}

static const char *guess_choice(struct reading *reading, const char *word)
{
    struct guess guess = guess_begin(reading->config, word);
    for (const struct choice *choice = reading->parameter->choices; choice->names; choice++)
        guess_offer(&guess, choice->names);
    return guess_end(&guess);
}

const struct choice *read_choice(struct reading *reading, const char *text, GError **error)
{
    const struct choice *choice = find_choice(reading, text);
    if (choice) {
        reading->has_no_effect = choice->unsupported != NULL;
        reading->setting.value = proper_name(reading->config->arena, choice->names);
        return choice;
    }
    g_autofree char *choices = choices_format(reading->parameter->choices, "");
    return fail_null(error, INVALID, "'%s' is not %s%s", text, choices,
                     guess_choice(reading, text));
}

static bool parse_choice(struct reading *reading, const char *text, GError **error)
{
    const struct choice *choice = read_choice(reading, text, error);
    if (choice && !choice->unsupported)
        *(unsigned *)reading->field = choice->value;
    return choice != NULL;
}

unsigned read_flag(struct reading *reading, const char *word)
{
    const struct choice *choice = find_choice(reading, word);
    if (!choice)
        remark_on(reading, UNKNOWN, "%s has no flag %s%s", reading_name(reading), word,
                  guess_choice(reading, word));
    return choice ? choice->value : 0;
}

static bool parse_flags(struct reading *reading, const char *text, GError **error)
{
    unsigned flags = 0;
    for (char **word = reading_split(reading, text, LIST_SEPARATORS "|;+"); *word; word++)
        flags |= read_flag(reading, *word);
    *(unsigned *)reading->field = flags;
    return true;
}

/* Names */

static bool check_name(const char *name, GError **error)
{
    if (strlen(name) > NAME_LENGTH_MAX)
        return fail(error, INVALID, "a name is past the limit of %d characters", NAME_LENGTH_MAX);
    if (strpbrk(name, LIST_SEPARATORS "=\"'"))
        return fail(error, INVALID, "'%s' is not one name", name);
    return true;
}

static bool parse_name(struct reading *reading, const char *text, GError **error)
{
    if (!check_name(text, error))
        return false;
    *(const char **)reading->field = keyword_or_name(text);
    return true;
}

static bool parse_names(struct reading *reading, const char *text, GError **error)
{
    const char **names = (const char **)reading_split(reading, text, LIST_SEPARATORS);
    for (const char **name = names; *name; name++) {
        if (!check_name(*name, error))
            return false;
        *name = keyword_or_name(*name);
    }
    *(const char ***)reading->field = names;
    return true;
}

static bool parse_required_names(struct reading *reading, const char *text, GError **error)
{
    if (!text[strspn(text, LIST_SEPARATORS)])
        remark_on(reading, SUSPECT,
                  "an empty %s lets everybody in; DISABLED=TRUE is what lets nobody in",
                  reading_name(reading));
    return parse_names(reading, text, error);
}

static bool parse_admins(struct reading *reading, const char *text, GError **error)
{
    if (!parse_names(reading, text, error))
        return false;
    bool only_sees = reading->field == &reading->config->admins[2];
    if (!only_sees && g_strv_contains(*(const char *const **)reading->field, "ALL"))
        remark_on(reading, SUSPECT,
                  "ALL lets every user control the cluster and other people's jobs; to let "
                  "everybody see them, write ADMIN3 ALL");
    return true;
}

static bool parse_zone(struct reading *reading, const char *text, GError **error)
{
    /* To GLib, a path is a file to read. */
    bool is_name = g_ascii_isalpha(*text) && !strchr(text, '.');
    g_autoptr(GTimeZone) zone = is_name ? g_time_zone_new_identifier(text) : NULL;
    if (!zone)
        return fail(error, INVALID, "'%s' is not a time zone such as Europe/Oslo", text);
    *(const char **)reading->field = text;
    return true;
}

static bool parse_program(struct reading *reading, const char *text, GError **error)
{
    bool is_none = g_ascii_strcasecmp(text, "NONE") == 0;
    if (!is_none && (!g_path_is_absolute(text) || strchr(text, ' ')))
        return fail(error, INVALID, "'%s' is not NONE or a program's whole path", text);
    *(const char **)reading->field = is_none ? NULL : text;
    return true;
}

static bool parse_mail_program(struct reading *reading, const char *text, GError **error)
{
    const char *program = g_ascii_strcasecmp(text, "DEFAULT") == 0 ? "/usr/sbin/sendmail" : text;
    if (g_ascii_strcasecmp(text, "NONE") == 0)
        program = NULL;
    else if (!g_path_is_absolute(program) || strchr(program, ' '))
        return fail(error, INVALID, "'%s' is not NONE, DEFAULT or a program's whole path", text);
    else if (g_str_has_suffix(program, "/mail") || g_str_has_suffix(program, "/mailx"))
        remark_on(reading, UNSUPPORTED,
                  "%s lacks sendmail's options, so no mail is sent; "
                  "write MAILPROGRAM DEFAULT",
                  g_steal_pointer(&program));
    *(const char **)reading->field = program;
    return true;
}

static bool parse_hosts(struct reading *reading, const char *text, GError **error)
{
    g_autofree char *list = g_strdelimit(g_strdup(text), " ", ',');
    if (strchr(text, ':') && !strstr(text, "[:"))
        return fail(error, INVALID,
                    "'%s' has a colon, as Moab's class: and r: do: write names, ranges such as "
                    "n[13-500] or regular expressions, with commas between",
                    text);
    struct hostlist *hosts = hostlist_parse(list, error);
    if (!hosts)
        return false;
    *(void **)reading->field =
        arena_keep(reading->config->arena, hosts, (GDestroyNotify)hostlist_free);
    return true;
}

const struct value_type ignored_type = {NULL, parse_ignored, .may_be_empty = true};
const struct value_type unsupported_type = {NULL, parse_unsupported, .may_be_empty = true};
const struct value_type fixed_type = {NULL, parse_fixed};
const struct value_type count_type = {"integer", parse_count};
const struct value_type real_type = {"number", parse_real};
const struct value_type duration_type = {"duration", parse_duration};
const struct value_type keep_time_type = {"duration", parse_keep_time};
const struct value_type size_type = {"size", parse_size};
const struct value_type boolean_type = {"boolean", parse_boolean};
const struct value_type choice_type = {"", parse_choice};
const struct value_type flags_type = {"any of", parse_flags, .may_be_empty = true};
const struct value_type name_type = {"name", parse_name};
const struct value_type names_type = {"names", parse_names, .may_be_empty = true};
const struct value_type required_names_type = {"names", parse_required_names, .may_be_empty = true};
const struct value_type admins_type = {"names", parse_admins, .may_be_empty = true};
const struct value_type zone_type = {"name", parse_zone};
const struct value_type program_type = {"path", parse_program};
const struct value_type mail_program_type = {"path", parse_mail_program};
const struct value_type hosts_type = {"host list", parse_hosts};
