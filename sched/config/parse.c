#include "sched/config/parse.h"

#include "proto/base/idioms.h"
#include "sched/config/blocks.h"
#include "sched/config/fstree.h"
#include "sched/config/node_programs.h"
#include "sched/config/values.h"

#define ERRORS_SHOWN_MAX 1000
#define SETTINGS_MAX 300000

/* Statements are read in this order, and in the order of the files within each phase. */
enum parse_phase {
    PHASE_WARNINGS, /* MAUIWARNINGS governs the reading of all the others. */
    PHASE_DEFAULTS,
    PHASE_SOFT_DEFAULTS, /* They change half of a limit that is already set. */
    PHASE_REST,
    PHASES
};

/* What a statement's key is. */
struct line_subject {
    const struct statement *statement;
    enum block_id block;               /* BLOCKS: a flat key, or none at all. */
    const struct parameter *parameter; /* NULL: the words are attributes, or the key is unknown. */
    const char *index;
    enum parse_phase phase;
    GHashTable *known_attributes; /* Of its block: the parameters looked up so far, by name. */
};

/* Keys */

static enum block_id find_block(const char *key)
{
    enum block_id block = 0;
    while (block < BLOCKS && g_strcmp0(blocks[block].key, key) != 0)
        block++;
    return block;
}

static const struct parameter *find_flat(const char *key)
{
    const struct parameter *found = NULL;
    for (const struct section *section = sections; !found && section->parameters; section++)
        found = parameter_find(section->parameters, key);
    return found;
}

static const char *index_of(const struct statement *statement, enum block_id block)
{
    const char *index = statement->index;
    if (block == BLOCK_SYSTEM || block == BLOCK_SCHEDULER ||
        (block == BLOCK_BUCKET && names_include("0", index)))
        return "";
    if (block == BLOCK_NODE && names_include(GLOBAL_NODE, index))
        return GLOBAL_NODE;
    /* Many Torque sites have a queue called `default`. */
    bool is_queue = (int)block == CREDENTIAL_CLASS && statement->is_capitalised;
    bool is_name = block == BLOCK_STANDING || block == BLOCK_SUBMIT_RULE ||
                   (is_queue && g_str_equal(index, "default"));
    return !is_name && names_include(DEFAULT_NAME, index) ? DEFAULT_NAME : index;
}

static struct line_subject subject_of(const struct statement *statement)
{
    struct line_subject subject = {statement, find_block(statement->key)};
    if (subject.block == BLOCKS &&
        (subject.parameter = parameter_find(blocks[BLOCK_BUCKET].attributes, statement->key)))
        subject.block = BLOCK_BUCKET;
    for (const struct old_key *old = old_keys; subject.block == BLOCKS && old->names; old++) {
        if (g_str_equal(old->names, statement->key)) {
            subject.block = old->block;
            subject.parameter = parameter_find(blocks[old->block].attributes, old->attribute);
            if (old->block != BLOCK_STANDING)
                subject.index = DEFAULT_NAME;
            else if (!*statement->index)
                subject.index = "0";
        }
    }
    if (subject.block == BLOCKS)
        subject.parameter = find_flat(statement->key);
    subject.index = subject.index ?: index_of(statement, subject.block);
    return subject;
}

static enum parse_phase phase_of(const struct line_subject *subject)
{
    if (g_str_equal(subject->statement->key, "MAUIWARNINGS"))
        return PHASE_WARNINGS;
    if (subject->block == BLOCK_BUCKET || !g_str_equal(subject->index, DEFAULT_NAME))
        return PHASE_REST;
    return g_str_has_prefix(subject->statement->key, "SMAX") ? PHASE_SOFT_DEFAULTS : PHASE_DEFAULTS;
}

/* Values */

static bool parse_into(struct reading *reading, struct object object, const char *text,
                       GError **error)
{
    const struct parameter *parameter = reading->parameter;
    reading->field = (char *)object.fields + parameter->offset;
    reading->inherited = object.fallback ? (const char *)object.fallback + parameter->offset : NULL;
    if (!*text && !parameter->type->may_be_empty)
        return fail(error, INVALID, "it needs a value");
    bool is_none = parameter->is_limit && names_include(NO_LIMIT, text);
    if (!parameter->type->parse(reading, is_none ? "0" : text, error))
        return false;
    if (parameter->is_limit && !is_none && *(int64_t *)reading->field == 0)
        remark_on_zero(reading);
    return true;
}

/* `setting` has the name as it was typed, which stays if the row is one of many names. */
static void set_value(struct config *config, const struct parameter *parameter,
                      struct setting setting, const struct object *objects, size_t count)
{
    if (parameter->type->form)
        *(*setting.attribute ? &setting.attribute : &setting.key) =
            proper_name(config->arena, parameter->names);
    struct reading reading = {config, parameter, setting};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        if (!parse_into(&reading, objects[i], setting.value, &error)) {
            remark_on(&reading, ERROR, "%s: %s", reading_name(&reading), error->message);
            return;
        }
    }
    if (reading.has_no_effect)
        return;
    if (parameter->maui)
        remark_on(&reading, MAUI, "%s", parameter->maui);
    line_mark_used(setting.line);
    if (parameter->needs_format_2)
        config->format_2_setting = reading_name(&reading);
    reading.setting.accumulates = parameter->type->accumulates;
    record_setting(config, reading.setting);
}

/* Attributes */

/* The tables are long, and a large file repeats a few names. */
static const struct parameter *look_up_attribute(const struct line_subject *subject,
                                                 const char *name)
{
    void *parameter;
    if (!g_hash_table_lookup_extended(subject->known_attributes, name, NULL, &parameter)) {
        parameter = (void *)parameter_find(blocks[subject->block].attributes, name);
        g_hash_table_insert(subject->known_attributes, (char *)name, parameter);
    }
    return parameter;
}

static const struct parameter *
find_attribute(struct config *config, const struct line_subject *subject, struct setting setting)
{
    enum block_id block = subject->block;
    const struct parameter *table = blocks[block].attributes;
    const struct parameter *parameter = look_up_attribute(subject, setting.attribute);
    if (parameter)
        return parameter;
    enum block_id named = find_block(setting.attribute);
    if (block == BLOCK_STANDING && (int)named < CREDENTIAL_KINDS) {
        const char *meant = arena_printf(config->arena, "%.*sLIST",
                                         (int)(strlen(setting.attribute) - 3), setting.attribute);
        remark(config, setting.line, REMARK_WARNING,
               "%s= is read as %s=, which is how to write it; Maui skipped it", setting.attribute,
               meant);
        return parameter_find(table, meant);
    }
    struct guess guess = guess_begin(config, setting.attribute);
    for (; table->names; table++)
        guess_offer(&guess, table->names);
    remark(config, setting.line, REMARK_UNKNOWN, "%s has no attribute %s%s", setting.key,
           setting.attribute, guess_end(&guess));
    return NULL;
}

static bool applies_to(const struct parameter *parameter, const struct line_subject *subject)
{
    if (subject->block == BLOCK_NODE && g_str_equal(subject->index, GLOBAL_NODE))
        return parameter->type == &gres_type || !parameter->type->form;
    return !parameter->only || parameter->only & 1u << subject->block;
}

static void set_attribute(struct config *config, const struct line_subject *subject,
                          GArray *objects, struct setting setting)
{
    const struct parameter *parameter = find_attribute(config, subject, setting);
    /* A later row may say why a restriction is not enforced on this kind of block. */
    if (parameter && parameter->restricts && !applies_to(parameter, subject))
        parameter = parameter_find(parameter + 1, setting.attribute) ?: parameter;
    if (parameter && (!objects->len || !applies_to(parameter, subject)))
        remark(config, setting.line, parameter->restricts ? REMARK_UNENFORCED : REMARK_UNSUPPORTED,
               "%s has no effect on %s[%s]", setting.attribute, setting.key,
               subject->statement->index);
    else if (parameter)
        set_value(config, parameter, setting, (struct object *)objects->data, objects->len);
}

/* Reads the attribute that begins at word `*next`, and steps past it. */
static void read_attribute(struct config *config, const struct line_subject *subject,
                           GArray *objects, size_t *next)
{
    const struct statement *statement = subject->statement;
    size_t rest = *next + 1;
    struct word first = statement->words[*next];
    g_autoptr(GString) text = statement_next_attribute(statement, next);
    for (; rest < *next; rest++)
        line_mark_used(statement->words[rest].line);
    size_t length = strcspn(text->str, "=<>");
    if (length == text->len || length == 0) {
        if (subject->block == BLOCK_SUBMIT_RULE)
            remark(config, first.line, REMARK_ERROR,
                   "put quotes around a value with blanks, as in REFUSE=\"some words\"");
        else
            remark(
                config, first.line, REMARK_UNKNOWN,
                "'%s' is not ATTRIBUTE=VALUE, and has no effect; a list takes commas, not blanks",
                text->str);
        return;
    }
    if (text->len > strlen(first.text) && subject->block != BLOCK_SUBMIT_RULE)
        remark(config, first.line, REMARK_MAUI, "this is read as %s, but Maui stopped at the blank",
               text->str);
    char *name = in_capitals(config, text->str, length);
    size_t start = length + (text->str[length] == '=');
    char *value = arena_substring(config->arena, text->str + start, text->len - start);
    size_t bare = strcspn(name, "[");
    char *brackets = arena_substring(config->arena, text->str + bare, length - bare);
    set_attribute(config, subject, objects,
                  (struct setting){statement->key, subject->index, name, value, first.line,
                                   .brackets = brackets, .typed = name});
}

/* Statements */

/* The block key before it, if this is `ATTRIBUTE=value` and could belong to that. */
static const struct statement *stranded_from(const struct statement *statement)
{
    if (!statement->is_assignment)
        return NULL;
    const struct statement *owner = statement->previous;
    for (int steps = 0; owner && owner->is_assignment && steps < 20; steps++)
        owner = owner->previous;
    enum block_id block = owner ? find_block(owner->key) : BLOCKS;
    if (block == BLOCKS)
        return NULL;
    bool is_attribute =
        (block != BLOCK_SUBMIT_RULE && parameter_find(blocks[block].attributes, statement->key)) ||
        find_block(statement->key) != BLOCKS || !find_flat(statement->key);
    return is_attribute && subject_of(statement).block != BLOCK_BUCKET ? owner : NULL;
}

static void report_unknown(struct config *config, const struct statement *statement)
{
    struct guess guess = guess_begin(config, statement->key);
    for (const struct section *section = sections; section->parameters; section++)
        for (const struct parameter *row = section->parameters; row->names; row++)
            guess_offer(&guess, row->names);
    for (const struct parameter *row = blocks[BLOCK_BUCKET].attributes; row->names; row++)
        guess_offer(&guess, row->names);
    for (const struct old_key *old = old_keys; old->names; old++)
        guess_offer(&guess, old->names);
    const char *hint = "";
    for (int block = BLOCKS - 1; block >= 0; block--) {
        guess_offer(&guess, blocks[block].key ?: "*");
        if (block <= BLOCK_STANDING && parameter_find(blocks[block].attributes, statement->key))
            hint =
                arena_printf(config->arena, "; it is an attribute, stranded without its %s[name]",
                             blocks[block].key);
    }
    const char *nearest = guess_end(&guess);
    remark(config, statement->lines[0], REMARK_UNKNOWN, "there is no key %s%s", statement->key,
           *hint ? hint : nearest);
}

static void read_flat(struct config *config, const struct line_subject *subject)
{
    const struct statement *statement = subject->statement;
    struct setting setting = {statement->key, "", "", statement_join(config, statement),
                              statement->lines[0]};
    bool has_index = subject->parameter->type->has_index;
    setting.index = has_index ? statement->index : "";
    /* Maui's showconfig prints this as the value of a key that is not set. */
    if (names_include("NONE", statement->index) && !*setting.value)
        remark(config, setting.line, REMARK_NOTE, "[NONE] sets nothing");
    else if (subject->parameter->type->form && *statement->index && !has_index &&
             !names_include("0", statement->index))
        remark(config, setting.line, REMARK_UNSUPPORTED,
               "%s[%s] has no effect: a partition has no settings of its own", setting.key,
               statement->index);
    else
        set_value(config, subject->parameter, setting, &(struct object){config}, 1);
}

static void read_block(struct objects *all, const struct line_subject *subject)
{
    struct config *config = all->config;
    const struct statement *statement = subject->statement;
    Waka__ConfigLine *line = statement->lines[0];
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) objects = NULL;
    if (!*subject->index && subject->block != BLOCK_SYSTEM && subject->block < BLOCK_BUCKET)
        (void)fail(&error, INVALID, "it needs a name in brackets, as in %s[name]", statement->key);
    else if (all->settings_made <= SETTINGS_MAX)
        objects = objects_open(all, subject->block, subject->index, line, &error);
    all->settings_made += objects ? objects->len * MAX(statement->n_words, 1) : 0;
    if (all->settings_made > SETTINGS_MAX) {
        remark(config, line, REMARK_ERROR, "past the limit of %d settings, counting each node's",
               SETTINGS_MAX);
    } else if (!objects) {
        remark(config, line, REMARK_ERROR, "%s: %s", statement->key, error->message);
    } else if (subject->parameter) {
        const char *key = blocks[subject->block].key;
        const char *attribute = key ? proper_name(config->arena, subject->parameter->names) : "";
        struct setting setting = {key ?: statement->key, subject->index, attribute,
                                  statement_join(config, statement), line};
        set_value(config, subject->parameter, setting, (struct object *)objects->data, 1);
    } else {
        for (size_t next = 0; next < statement->n_words;)
            read_attribute(config, subject, objects, &next);
        if (subject->block < BLOCK_BUCKET && !line->n_messages)
            line_mark_used(line);
    }
}

/* A line that only continues a value fares as that value's line did. */
static void judge_continuations(const struct statement *statement)
{
    for (size_t i = 1; i < statement->n_lines; i++) {
        Waka__ConfigLine *line = statement->lines[i];
        if (line->verdict == VERDICT(IGNORED) && !line->n_messages)
            line->verdict = MIN(statement->lines[i - 1]->verdict, VERDICT(USED));
    }
}

static void read_statement(struct objects *objects, const struct line_subject *subject)
{
    struct config *config = objects->config;
    const struct statement *statement = subject->statement, *owner = stranded_from(statement);
    bool is_setting = subject->parameter && subject->parameter->type->form;
    if (owner && is_setting)
        remark(config, statement->lines[0], REMARK_WARNING,
               "%s is set for the whole cluster; was it stranded from %s[%s] on line %u?",
               statement->key, owner->key, owner->index, owner->lines[0]->number);
    if (owner && !is_setting)
        remark(config, statement->lines[0], REMARK_UNKNOWN,
               "%s= is stranded on a line of its own, and has no effect: join it to line %u, or "
               "begin it with %s[%s]",
               statement->key, owner->lines[0]->number, owner->key, owner->index);
    else if (subject->block != BLOCKS)
        read_block(objects, subject);
    else if (subject->parameter)
        read_flat(config, subject);
    else
        report_unknown(config, statement);
    judge_continuations(statement);
}

static void read_statements(struct objects *objects, struct line_subject *subjects, size_t count)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (enum block_id block = 0; block <= BLOCKS; block++)
        g_ptr_array_add(known, g_hash_table_new(g_str_hash, g_str_equal));
    for (size_t i = 0; i < count; i++)
        subjects[i].known_attributes = known->pdata[subjects[i].block];
    for (enum parse_phase phase = 0; phase < PHASES; phase++)
        for (size_t i = 0; i < count; i++)
            if (subjects[i].phase == phase)
                read_statement(objects, &subjects[i]);
}

/* These lines read as clean ones do, so the remark is on none of them. */
static void note_lines_maui_skipped(struct config *config, const struct line_subject *subjects,
                                    size_t count)
{
    const Waka__ConfigLine *first = NULL;
    unsigned skipped = 0;
    for (size_t i = 0; i < count; i++) {
        const struct statement *statement = subjects[i].statement;
        bool is_flat = subjects[i].parameter != NULL;
        if (statement->lines[0]->verdict == VERDICT(USED) &&
            (!statement->is_capitalised || (is_flat && statement->is_indented)) && !skipped++)
            first = statement->lines[0];
    }
    if (skipped && config->warns_of_maui)
        arena_append(
            config->arena, config->record, notes,
            arena_printf(config->arena,
                         "Maui skipped keys that are indented or not in capitals, but Waka "
                         "reads them: %u, from %s on",
                         skipped, line_place(config, first)));
}

struct config *config_read(const Waka__ConfigFile *main_file, struct includer includer)
{
    struct arena *arena = arena_new();
    struct config *config = arena_array(arena, struct config, 1);
    config->arena = arena;
    g_atomic_ref_count_init(&config->references);
    config->record = record_new(arena);
    config->quota_sets = arena_list(arena);
    struct objects objects = objects_new(config);
    struct statements as_written = source_read(config, main_file, includer);
    config->statements = arena_copy(arena, &as_written);
    struct statements statements = fstree_translate(config, as_written);

    g_autofree struct line_subject *subjects = g_new(struct line_subject, statements.n_items);
    for (size_t i = 0; i < statements.n_items; i++) {
        subjects[i] = subject_of(statements.items[i]);
        subjects[i].phase = phase_of(&subjects[i]);
    }
    read_statements(&objects, subjects, statements.n_items);
    objects_finish(&objects);
    power_settings_check(config);
    note_lines_maui_skipped(config, subjects, statements.n_items);
    return config;
}

static const Waka__ConfigFile *fetch_from_bundle(void *data, const char *name, GError **error)
{
    const Waka__ConfigVersion *bundle = data;
    for (size_t i = 1; i < bundle->n_files; i++)
        if (g_str_equal(bundle->files[i]->name, name))
            return bundle->files[i];
    return fail_null(error, INVALID, "%s was not sent with the configuration", name);
}

/* The first file is the main one, and the others are all that it can include. */
struct config *config_of_version(const Waka__ConfigVersion *version)
{
    static const Waka__ConfigFile empty = WAKA__CONFIG_FILE__INIT;
    return config_read(version && version->n_files ? version->files[0] : &empty,
                       (struct includer){fetch_from_bundle, (void *)version});
}

struct config *config_of_text(const char *text)
{
    Waka__ConfigFile file = WAKA__CONFIG_FILE__INIT;
    file.name = "waka.cfg";
    file.text = binary_of_string(text);
    return config_of_version(
        &(Waka__ConfigVersion){.n_files = 1, .files = (Waka__ConfigFile *[]){&file}});
}

char *config_line_message(const Waka__ConfigLine *line)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < line->n_messages; i++) {
        const char *joint = text->len && text->str[text->len - 1] == '?' ? " " : "; ";
        g_string_append_printf(text, "%s%s", i ? joint : "", line->messages[i]);
    }
    return g_string_free(text, false);
}

char *config_line_format(const Waka__ConfigLine *line)
{
    g_autofree char *message = config_line_message(line);
    return g_strdup_printf("%s:%u: %s", line->file, line->number, message);
}

bool config_is_sound(const struct config *config, GError **error)
{
    g_autoptr(GString) text = g_string_new("");
    unsigned count = 0;
    for (size_t i = 0; i < config->record->n_lines; i++) {
        const Waka__ConfigLine *line = config->record->lines[i];
        if (line->verdict == VERDICT(ERROR) && ++count <= ERRORS_SHOWN_MAX) {
            g_autofree char *message = config_line_format(line);
            g_string_append_printf(text, "\n%s", message);
        }
    }
    return count == 0 ||
           fail(error, INVALID, "the configuration has %u error%s, and was refused:%s", count,
                count == 1 ? "" : "s", text->str);
}
