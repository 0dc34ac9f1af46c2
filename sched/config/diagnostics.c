#include "sched/config/diagnostics.h"

#include "proto/base/idioms.h"

#define MESSAGE_CHARACTERS_MAX 400
#define MESSAGES_PER_LINE_MAX 20
#define SUGGESTIONS_MAX 500

static guint hash_name(const void *key)
{
    const struct setting *setting = key;
    return g_str_hash(setting->key) + 31 * g_str_hash(setting->index) +
           961 * g_str_hash(setting->attribute);
}

static gboolean has_same_name(const void *left_key, const void *right_key)
{
    const struct setting *left = left_key, *right = right_key;
    return g_str_equal(left->key, right->key) && g_str_equal(left->index, right->index) &&
           g_str_equal(left->attribute, right->attribute);
}

struct record *record_new(struct arena *arena)
{
    struct record *record = arena_array(arena, struct record, 1);
    record->setting_of_name = arena_table(arena, hash_name, has_same_name);
    record->suggestions_left = SUGGESTIONS_MAX;
    return record;
}

struct setting *record_find(const struct config *config, const char *key, const char *index,
                            const char *attribute)
{
    return g_hash_table_lookup(config->record->setting_of_name,
                               &(struct setting){key, index, attribute});
}

void record_setting(struct config *config, struct setting setting)
{
    struct setting *place = record_find(config, setting.key, setting.index, setting.attribute);
    if (place && !setting.accumulates && !g_str_equal(place->value, setting.value)) {
        place->line->overridden = true;
        remark(config, place->line, REMARK_NOTE, "%s is set again at %s, which wins",
               *setting.attribute ? setting.attribute : setting.key,
               line_place(config, setting.line));
    }
    if (!place || setting.accumulates) {
        place = arena_array(config->arena, struct setting, 1);
        arena_append(config->arena, config->record, settings, place);
    }
    *place = setting;
    g_hash_table_add(config->record->setting_of_name, place);
}

const char *line_place(struct config *config, const Waka__ConfigLine *line)
{
    return arena_printf(config->arena, "%s:%u", line->file, line->number);
}

/* A message quotes what the site wrote, which may be of any length; its end has the advice. */
static char *shorten(const char *message)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    long length = g_utf8_strlen(valid, -1), half = MESSAGE_CHARACTERS_MAX / 2;
    if (length <= MESSAGE_CHARACTERS_MAX)
        return g_steal_pointer(&valid);
    g_autofree char *start = g_utf8_substring(valid, 0, half);
    return g_strconcat(start, "...", g_utf8_offset_to_pointer(valid, length - half), NULL);
}

void remark(struct config *config, Waka__ConfigLine *line, enum remark kind, const char *format,
            ...)
{
    static const Waka__ConfigLine__Verdict verdicts[] = {
        [REMARK_UNSUPPORTED] = VERDICT(UNSUPPORTED),
        [REMARK_UNENFORCED] = VERDICT(UNSUPPORTED),
        [REMARK_UNKNOWN] = VERDICT(UNKNOWN),
        [REMARK_ERROR] = VERDICT(ERROR),
    };
    static const Waka__ConfigLine__Stop stops[] = {
        [REMARK_SUSPECT] = STOP(IF_CHANGED), [REMARK_UNENFORCED] = STOP(IF_CHANGED),
        [REMARK_ZERO] = STOP(ALWAYS),        [REMARK_UNKNOWN] = STOP(ALWAYS),
        [REMARK_ERROR] = STOP(ALWAYS),
    };
    if (kind == REMARK_MAUI && !config->warns_of_maui)
        return;
    bool is_worst = verdicts[kind] > line->verdict || stops[kind] > line->stop;
    line->stop = MAX(line->stop, stops[kind]);
    line->verdict = MAX(line->verdict, verdicts[kind]);
    line->warns |= kind != REMARK_NOTE;
    if (line->n_messages >= MESSAGES_PER_LINE_MAX && !is_worst)
        return;
    g_autofree char *message = format_varargs(format);
    bool is_fit = strlen(message) <= MESSAGE_CHARACTERS_MAX && g_str_is_ascii(message);
    g_autofree char *shortened = is_fit ? NULL : shorten(message);
    const char *text = shortened ?: message;
    if (!texts_have(line->messages, line->n_messages, text))
        arena_append(config->arena, line, messages,
                     arena_substring(config->arena, text, strlen(text)));
}

void line_mark_used(Waka__ConfigLine *line)
{
    line->verdict = MAX(line->verdict, VERDICT(USED));
}

bool record_may_suggest(struct config *config)
{
    return config->record->suggestions_left > 0 && config->record->suggestions_left--;
}
