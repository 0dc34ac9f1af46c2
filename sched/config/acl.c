#include "sched/config/acl.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "sched/text/units.h"

#define NAME_LENGTH_MAX 256

/* The first word for a type is the one that is printed. */
static const struct {
    const char *word;
    Waka__AclEntry__Type type;
} type_words[] = {
    {"USER", ACL_TYPE(USER)},           {"GROUP", ACL_TYPE(GROUP)},
    {"ACCT", ACL_TYPE(ACCOUNT)},        {"ACCOUNT", ACL_TYPE(ACCOUNT)},
    {"CLASS", ACL_TYPE(CLASS)},         {"QOS", ACL_TYPE(QOS)},
    {"JATTR", ACL_TYPE(JOB_ATTRIBUTE)}, {"DURATION", ACL_TYPE(DURATION)},
    {"PROC", ACL_TYPE(PROCS)},          {"PROCS", ACL_TYPE(PROCS)},
    {"TASK", ACL_TYPE(TASKS)},          {"TASKS", ACL_TYPE(TASKS)},
};

static const char *const comparison_signs[] = {
    [WAKA__ACL_ENTRY__COMPARISON__COMPARISON_AT_MOST] = "<=",
    [WAKA__ACL_ENTRY__COMPARISON__COMPARISON_BELOW] = "<",
    [WAKA__ACL_ENTRY__COMPARISON__COMPARISON_EQUAL] = "==",
    [WAKA__ACL_ENTRY__COMPARISON__COMPARISON_AT_LEAST] = ">=",
    [WAKA__ACL_ENTRY__COMPARISON__COMPARISON_ABOVE] = ">",
};

static const char affinity_signs[] = "+=-";

static bool is_numeric(Waka__AclEntry__Type type)
{
    return type >= ACL_TYPE(DURATION);
}

static const char *word_of_type(Waka__AclEntry__Type type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(type_words); i++)
        if (type_words[i].type == type)
            return type_words[i].word;
    return NULL;
}

/* Steps over a word such as `USER`. */
static bool take_type(const char **text, Waka__AclEntry__Type *type)
{
    size_t length = strcspn(*text, ":=<>!");
    for (size_t i = 0; i < G_N_ELEMENTS(type_words); i++)
        if (strlen(type_words[i].word) == length &&
            g_ascii_strncasecmp(*text, type_words[i].word, length) == 0) {
            *type = type_words[i].type;
            *text += length;
            return true;
        }
    return false;
}

bool acl_check_entry(const Waka__AclEntry *entry, GError **error)
{
    if (!word_of_type(entry->type) || (unsigned)entry->affinity > AFFINITY(NEGATIVE) ||
        (unsigned)entry->comparison >= G_N_ELEMENTS(comparison_signs))
        return fail(error, INVALID, "an ACL entry is of an unknown kind");
    if (entry->type == ACL_TYPE(DURATION) &&
        (entry->denies || entry->inverted ||
         entry->comparison > WAKA__ACL_ENTRY__COMPARISON__COMPARISON_BELOW))
        return fail(error, INVALID, "a time limit can only be an upper bound, such as 1:00:00");
    if (is_numeric(entry->type))
        return (entry->number >= 0 && entry->number <= UINT32_MAX) ||
               fail(error, INVALID, "the number in an ACL entry is out of range");

    bool printable = *entry->name && strlen(entry->name) <= NAME_LENGTH_MAX;
    for (const char *letter = entry->name; *letter; letter++)
        printable &= !g_ascii_iscntrl(*letter) && !strchr(" =<>", *letter);
    return (printable && g_utf8_validate(entry->name, -1, NULL)) ||
           fail(error, INVALID, "an ACL entry needs a name, with no blank, '=', '<' or '>' in it");
}

static bool take_modifier(Waka__AclEntry *entry, char sign)
{
    protobuf_c_boolean *field = sign == '*'   ? &entry->required
                                : sign == '!' ? &entry->denies
                                : sign == '^' ? &entry->inverted
                                : sign == '&' ? &entry->binds
                                              : NULL;
    if (field)
        *field = true;
    return field;
}

/* Returns what is left of `text` between its modifiers. */
static char *strip_modifiers(Waka__AclEntry *entry, char *text)
{
    while (take_modifier(entry, *text))
        text++;
    for (size_t length = strlen(text); length > 0; text[--length] = '\0') {
        const char *affinity = strchr(affinity_signs, text[length - 1]);
        if (affinity)
            entry->affinity = (Waka__Affinity)(affinity - affinity_signs);
        else if (!take_modifier(entry, text[length - 1]))
            break;
    }
    return text;
}

static bool parse_number(Waka__AclEntry *entry, const char *text, GError **error)
{
    size_t length = strspn(text, "<=>");
    g_autofree char *sign = length == 1 && *text == '=' ? g_strdup("==") : g_strndup(text, length);
    bool known = length == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(comparison_signs); i++)
        if (g_str_equal(sign, comparison_signs[i])) {
            entry->comparison = (Waka__AclEntry__Comparison)i;
            known = true;
        }
    if (known && entry->type == ACL_TYPE(DURATION)) {
        /* Moab's `DURATION==1:00:00` is an upper bound as well. */
        if (entry->comparison == WAKA__ACL_ENTRY__COMPARISON__COMPARISON_EQUAL)
            entry->comparison = WAKA__ACL_ENTRY__COMPARISON__COMPARISON_AT_MOST;
        return duration_parse(text + length, &entry->number, error);
    }
    if (!known || !g_ascii_string_to_signed(text + length, 10, 0, UINT32_MAX, &entry->number, NULL))
        return fail(error, INVALID, "'%s' is not a number, perhaps after <, <=, ==, >= or >", text);
    return true;
}

static bool add_entry(struct arena *arena, Waka__AclEntry__Type type, const char *text,
                      Waka__Acl *acl, GError **error)
{
    if (acl->n_entries >= ACL_ENTRIES_MAX)
        return fail(error, INVALID, "an ACL may have at most %d entries", ACL_ENTRIES_MAX);
    Waka__AclEntry *entry = arena_message(arena, waka__acl_entry);
    entry->type = type;
    char *value = strip_modifiers(entry, arena_printf(arena, "%s", text));
    if (strchr(value, '~'))
        return fail(error, UNSUPPORTED, "the ACL modifier ~ in '%s' is not supported", text);
    if (!is_numeric(type))
        entry->name = g_str_equal(value, "[ALL]") ? "ALL" : value;
    if ((is_numeric(type) && !parse_number(entry, value, error)) || !acl_check_entry(entry, error))
        return false;
    arena_append(arena, acl, entries, entry);
    return true;
}

bool acl_parse(struct arena *arena, Waka__AclEntry__Type type, const char *list, Waka__Acl *acl,
               GError **error)
{
    size_t before = acl->n_entries;
    g_auto(GStrv) pieces = g_strsplit_set(list, type == ACL_TYPE(DURATION) ? ",| " : ",:| ", -1);
    for (char **piece = pieces; *piece; piece++)
        if (**piece && !add_entry(arena, type, *piece, acl, error))
            return false;
    return acl->n_entries > before || fail(error, INVALID, "the list is empty");
}

/* A piece with no type, as the second in `USER==ann,bob`, is of the type before it. */
bool acl_parse_typed(struct arena *arena, const char *list, Waka__Acl *acl, GError **error)
{
    Waka__AclEntry__Type type = ACL_TYPE(USER);
    g_auto(GStrv) pieces = g_strsplit_set(*list ? list : ",", ",;", -1);
    for (char **piece = pieces; *piece; piece++) {
        const char *value = *piece;
        bool typed = strpbrk(value, ":=<>") && take_type(&value, &type);
        if (!typed && piece == pieces)
            return fail(error, INVALID,
                        "'%s' is not an ACL such as USER==ann,GROUP==lab; the types are USER, "
                        "GROUP, ACCT, CLASS, QOS, JATTR, DURATION, PROC and TASK",
                        list);
        if (typed && g_str_has_prefix(value, "!="))
            value = arena_printf(arena, "!%s", value + 2);
        else if (typed)
            value += strspn(value, is_numeric(type) ? ":" : ":=");
        if (!acl_parse(arena, type, value, acl, error))
            return false;
    }
    return true;
}

Waka__AclEntry *acl_parse_owner(struct arena *arena, const char *text, GError **error)
{
    Waka__AclEntry *owner = arena_message(arena, waka__acl_entry);
    const char *name = text;
    if (take_type(&name, &owner->type) && owner->type <= ACL_TYPE(QOS)) {
        owner->name = arena_printf(arena, "%s", name + strspn(name, ":="));
        if (acl_check_entry(owner, NULL))
            return owner;
    }
    return fail_null(error, INVALID,
                     "'%s' is not an owner: write USER:x, GROUP:x, ACCT:x, CLASS:x or QOS:x", text);
}

char *acl_entry_format(const Waka__AclEntry *entry)
{
    g_autofree char *value = entry->type == ACL_TYPE(DURATION) ? duration_format(entry->number)
                             : is_numeric(entry->type) ? g_strdup_printf("%" PRId64, entry->number)
                                                       : g_strdup(entry->name);
    const char affinity[] = {affinity_signs[entry->affinity], '\0'};
    return g_strconcat(word_of_type(entry->type),
                       is_numeric(entry->type) ? comparison_signs[entry->comparison] : "==", value,
                       entry->denies ? "!" : affinity, entry->required ? "*" : "",
                       entry->inverted ? "^" : "", entry->binds ? "&" : "", NULL);
}

char *acl_format(const Waka__Acl *acl)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; acl && i < acl->n_entries; i++) {
        g_autofree char *entry = acl_entry_format(acl->entries[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", entry);
    }
    return g_string_free(text, FALSE);
}

char *acl_format_owner(const Waka__AclEntry *owner)
{
    return g_strdup_printf("%s:%s", word_of_type(owner->type), owner->name);
}

#define FLAG_WORD(name)                                                                            \
    {                                                                                              \
#name, RESERVATION_FLAG(name)                                                              \
    }

static const struct {
    const char *word;
    uint32_t bit;
} flag_words[] = {RESERVATION_FLAG_NAMES(FLAG_WORD)};

bool reservation_flags_parse(const char *list, uint32_t *flags, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(list, ",: ", -1);
    for (char **word = words; *word; word++) {
        uint32_t bit = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(flag_words); i++)
            if (g_ascii_strcasecmp(*word, flag_words[i].word) == 0)
                bit = flag_words[i].bit;
        if (**word && !bit) {
            g_autofree char *known = reservation_flags_format(UINT32_MAX);
            return fail(error, INVALID, "'%s' is not a supported reservation flag: %s", *word,
                        known);
        }
        *flags |= bit;
    }
    return true;
}

char *reservation_flags_format(uint32_t flags)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flag_words); i++)
        if (flags & flag_words[i].bit)
            g_string_append_printf(text, "%s%s", text->len ? "," : "", flag_words[i].word);
    return g_string_free(text, FALSE);
}
