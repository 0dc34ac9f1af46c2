#include "sched/config/quota_set.h"

#include <math.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/config/table.h"

const char *const quota_filter_names[QUOTA_FILTER_COUNT] = {"users", "projects", "pes", "queues",
                                                            "hosts"};

static const char memory_names[] =
    "h_vmem s_vmem h_rss s_rss h_data mem_free mem virtual_free s_data";

/* Grid Engine's own attributes that no job here asks for or uses up. */
static const char foreign_names[] =
    "arch calendar h_core h_cpu h_fsize h_rt h_stack hostname mem_total num_proc qname s_core "
    "s_cpu s_fsize s_rt s_stack swap_free swap_total virtual_total";

struct quota_parser {
    struct arena *arena; /* Has the set. */
    struct quota_set *set;
    struct quota_listener listener;
    const char *file;
    unsigned line;
    bool opened, closed, failed, states_enabled;
};

G_GNUC_PRINTF(3, 4)
static void report(struct quota_parser *parser, bool fatal, const char *format, ...)
{
    g_autofree char *message = format_varargs(format);
    parser->failed |= fatal;
    parser->listener.report(parser->listener.data, parser->line, fatal, message);
}

#define refuse(parser, ...) (report(parser, true, __VA_ARGS__), false)

/* Blanks next to punctuation separate nothing: `{a, b}` and `slots = 4` are one word each. */
static bool blank_separates(const GString *before, char next)
{
    return before->len > 0 && !strchr(",{=!", before->str[before->len - 1]) && !strchr(",}=", next);
}

static char **split_words(const char *line)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    bool after_blank = false;
    for (; *line; line++) {
        if (g_ascii_isspace(*line)) {
            after_blank = true;
            continue;
        }
        if (after_blank && blank_separates(joined, *line))
            g_string_append_c(joined, ' ');
        g_string_append_c(joined, *line);
        after_blank = false;
    }
    return g_strsplit(joined->str, " ", -1);
}

/* Memory ends in a power of 1000 in lower case, or of 1024 in upper case; it is kept in MB. */
static bool read_number(const char **text, bool is_memory, double *number)
{
    if (!g_ascii_isdigit(**text) && **text != '.')
        return false;
    char *end;
    *number = g_ascii_strtod(*text, &end);
    if (end == *text)
        return false;

    static const char units[] = "kmgt";
    const char *unit = *end ? strchr(units, g_ascii_tolower(*end)) : NULL;
    if (is_memory && unit)
        *number *= pow(g_ascii_isupper(*end++) ? 1024 : 1000, unit - units + 1);
    if (is_memory)
        *number /= 1 << 20;
    *text = end;
    return *number <= QUOTA_AMOUNT_MAX;
}

static bool skip_prefix(const char **text, const char *prefix)
{
    if (g_ascii_strncasecmp(*text, prefix, strlen(prefix)) != 0)
        return false;
    *text += strlen(prefix);
    return true;
}

/* A number, or `$num_proc` or `$mem_total` with an optional `*weight`. */
static bool read_term(const char **text, int sign, struct quota_limit *limit)
{
    double *sum = skip_prefix(text, "$num_proc")    ? &limit->per_processor
                  : skip_prefix(text, "$mem_total") ? &limit->per_memory_mb
                                                    : &limit->constant;
    bool is_constant = sum == &limit->constant;
    double number = 1;
    if ((is_constant || skip_prefix(text, "*")) &&
        !read_number(text, is_constant && limit->resource == QUOTA_MEMORY, &number))
        return false;
    *sum += sign * number;
    return true;
}

static bool read_formula(const char *text, struct quota_limit *limit)
{
    int sign = 1;
    while (read_term(&text, sign, limit)) {
        if (*text != '+' && *text != '-')
            return *text == '\0';
        sign = *text++ == '+' ? 1 : -1;
    }
    return false;
}

static bool names_single_hosts(const struct quota_filter *hosts)
{
    return hosts->each ||
           (hosts->entries && !hosts->entries[1] && !strpbrk(*hosts->entries, "@!*?"));
}

static bool parse_limit(struct quota_parser *parser, struct quota_rule *rule, const char *pair)
{
    const char *equals = strchr(pair, '=');
    if (!equals || equals == pair)
        return refuse(parser, "`%s` is not a limit; write one like slots=100", pair);

    g_autofree char *name = g_strndup(pair, equals - pair);
    if (names_include(foreign_names, name)) {
        report(parser, false, "a quota on %s is not supported, and has no effect", name);
        return true;
    }
    struct quota_limit limit = {.resource = names_include("slots", name)        ? QUOTA_SLOTS
                                            : names_include(memory_names, name) ? QUOTA_MEMORY
                                                                                : QUOTA_GRES};
    if (!read_formula(equals + 1, &limit))
        return refuse(parser,
                      "`%s` is not an amount of %s; write a number, or a sum of numbers, "
                      "$num_proc*N and $mem_total*N",
                      equals + 1, name);
    if (strchr(equals, '$') && !names_single_hosts(&rule->filters[QUOTA_HOSTS]))
        return refuse(parser, "`%s` needs a limit for each host, such as `hosts {*}`", pair);

    limit.name = arena_printf(parser->arena, "%s", name);
    /* Only the base name of a generic resource keeps its case. */
    for (char *letter = limit.resource == QUOTA_GRES ? strchrnul(limit.name, ':') : limit.name;
         *letter; letter++)
        *letter = g_ascii_tolower(*letter);
    g_array_append_val(rule->limits, limit);
    return true;
}

static bool parse_limits(struct quota_parser *parser, struct quota_rule *rule, char **words)
{
    if (!words[0])
        return refuse(parser, "nothing follows `to`; write a limit like slots=100");
    if (words[1])
        return refuse(parser, "`%s` follows the limits; separate limits by commas", words[1]);

    g_auto(GStrv) pairs = g_strsplit(words[0], ",", -1);
    for (char **pair = pairs; *pair; pair++)
        if (!parse_limit(parser, rule, *pair))
            return false;
    return true;
}

static bool parse_filter(struct quota_parser *parser, struct quota_filter *filter, const char *text)
{
    size_t length = strlen(text);
    filter->each = text[0] == '{' && text[length - 1] == '}';
    g_autofree char *list = filter->each ? g_strndup(text + 1, length - 2) : g_strdup(text);
    if (strpbrk(list, "{}"))
        return refuse(parser, "the braces in `%s` must enclose the whole list", text);

    filter->entries = arena_words(parser->arena, g_strsplit(list, ",", -1));
    bool complete = *filter->entries != NULL;
    for (char **entry = filter->entries; *entry; entry++)
        complete &= (*entry)[strspn(*entry, "!@")] != '\0';
    return complete || refuse(parser, "a name is missing from the list `%s`", text);
}

static bool name_rule(struct quota_parser *parser, struct quota_rule *rule, const char *name)
{
    for_each_pointer (const struct quota_rule, other, parser->set->rules)
        if (other != rule && strcmp(other->name, name) == 0)
            return refuse(parser, "this set already has a rule named %s", name);
    rule->name = arena_printf(parser->arena, "%s", name);
    return true;
}

static bool parse_tag(struct quota_parser *parser, struct quota_rule *rule, const char *tag,
                      const char *value)
{
    unsigned kind = 0;
    while (kind < QUOTA_FILTER_COUNT && !names_include(quota_filter_names[kind], tag))
        kind++;
    if (kind == QUOTA_FILTER_COUNT && !names_include("name", tag))
        return refuse(parser, "expected name, users, projects, pes, queues, hosts or to, not `%s`",
                      tag);
    if (!value)
        return refuse(parser, "nothing follows `%s`", tag);
    if (kind == QUOTA_FILTER_COUNT)
        return name_rule(parser, rule, value);
    if (rule->filters[kind].entries)
        return refuse(parser, "`%s` is given twice in one rule", tag);
    if (kind == QUOTA_PES && !strchr(value, '!'))
        report(parser, false, "no job has a parallel environment, so this rule has no effect");
    return parse_filter(parser, &rule->filters[kind], value);
}

static bool parse_rule(struct quota_parser *parser, char **words)
{
    struct quota_rule *rule = arena_array(parser->arena, struct quota_rule, 1);
    g_ptr_array_add(parser->set->rules, rule);
    rule->name = arena_printf(parser->arena, "%u", parser->set->rules->len);
    rule->place = arena_printf(parser->arena, "%s:%u", parser->file, parser->line);
    rule->limits = arena_items(parser->arena, struct quota_limit);

    for (; *words && !names_include("to", *words); words += 2)
        if (!parse_tag(parser, rule, words[0], words[1]))
            return false;
    if (!*words)
        return refuse(parser, "a rule ends with its limits, such as `to slots=100`");
    return parse_limits(parser, rule, words + 1);
}

static bool parse_attribute(struct quota_parser *parser, char **words)
{
    if (names_include("limit", words[0]))
        return parse_rule(parser, words + 1);
    if (names_include("description", words[0]))
        return true;
    if (!names_include("name enabled", words[0]))
        return refuse(parser, "expected name, description, enabled, limit or }, not `%s`", *words);
    if (!words[1] || words[2])
        return refuse(parser, "`%s` takes one word", words[0]);
    if (names_include("name", words[0])) {
        parser->set->name = arena_printf(parser->arena, "%s", words[1]);
        return true;
    }

    parser->states_enabled = true;
    parser->set->enabled = names_include("true 1", words[1]);
    return parser->set->enabled || names_include("false 0", words[1]) ||
           refuse(parser, "`enabled` is true or false, not `%s`", words[1]);
}

static void parse_line(struct quota_parser *parser, char *line)
{
    line = g_strstrip(line);
    if (!parser->opened && *line == '{') {
        parser->opened = true;
        line++;
    }
    g_auto(GStrv) words = split_words(line);
    if (!words[0])
        return;
    if (!parser->opened || parser->closed)
        report(parser, true, "`%s` is outside the braces of a quota set", words[0]);
    else if (strcmp(line, "}") == 0)
        parser->closed = true;
    else
        parse_attribute(parser, words);
}

static void parse_lines(struct quota_parser *parser, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) whole = g_string_new(NULL);
    unsigned first_line = parser->line;
    for (unsigned i = 0; lines[i]; i++) {
        lines[i][strcspn(lines[i], "#")] = '\0';
        g_string_append(whole, g_strchomp(lines[i]));
        if (g_str_has_suffix(lines[i], "\\") && lines[i + 1]) {
            whole->str[whole->len - 1] = ' ';
            continue;
        }
        parse_line(parser, whole->str);
        g_string_truncate(whole, 0);
        parser->line = first_line + i + 1;
    }
}

static void check_whole(struct quota_parser *parser)
{
    const struct quota_set *set = parser->set;
    if (!parser->closed)
        report(parser, true, "this quota set has no closing } on a line of its own");
    else if (!set->name)
        report(parser, true, "this quota set has no name");
    else if (set->rules->len == 0)
        report(parser, true, "the quota set %s has no `limit` line", set->name);
    else if (!parser->states_enabled)
        report(parser, false, "the quota set %s has no effect without `enabled true`", set->name);
}

struct quota_set *quota_set_parse(struct arena *arena, const char *text, const char *file,
                                  unsigned first_line, struct quota_listener listener)
{
    struct quota_set *set = arena_struct(arena, struct quota_set, .rules = arena_list(arena));
    struct quota_parser parser = {arena, set, listener, file, first_line};
    parse_lines(&parser, text);
    parser.line = first_line;
    check_whole(&parser);
    return parser.failed ? NULL : set;
}
