#include "sched/rules/config/apply_checks.h"

#include "sched/config/diff.h"
#include "sched/config/parse.h"
#include "sched/model/job.h"
#include "sched/rules/config/account_edits.h"
#include "sched/rules/config/changeparam.h"
#include "sched/rules/config/versions.h"
#include "sched/text/units.h"

/* Losing over half of the settings is an edit like any other while they are this few. */
#define FEW_SETTINGS 10

#define add(objections, ...) g_ptr_array_add(objections, g_strdup_printf(__VA_ARGS__))

/* Lines */

static const char *skip_blanks(const char *text)
{
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

static guint hash_line(const void *key)
{
    const Waka__ConfigLine *line = key;
    guint hash = g_str_hash(line->index);
    for (const char *letter = line->text; *(letter = skip_blanks(letter)); letter++)
        hash = hash * 33 + (guchar)*letter;
    return hash;
}

/* A new alignment is no change. */
static gboolean is_same_line(const void *left_key, const void *right_key)
{
    const Waka__ConfigLine *left = left_key, *right = right_key;
    const char *one = skip_blanks(left->text), *other = skip_blanks(right->text);
    while (*one && *one == *other) {
        one = skip_blanks(one + 1);
        other = skip_blanks(other + 1);
    }
    return *one == *other && g_str_equal(left->index, right->index);
}

static GHashTable *set_of_lines(const struct record *record)
{
    GHashTable *set = g_hash_table_new(hash_line, is_same_line);
    for (size_t i = 0; i < record->n_lines; i++)
        g_hash_table_add(set, record->lines[i]);
    return set;
}

GPtrArray *config_changed_lines(const struct config *current, const struct config *proposed,
                                bool (*is_wanted)(const Waka__ConfigLine *))
{
    g_autoptr(GHashTable) old = NULL;
    GPtrArray *changed = g_ptr_array_new();
    for (size_t i = 0; i < proposed->record->n_lines; i++) {
        Waka__ConfigLine *line = proposed->record->lines[i];
        if (!is_wanted(line))
            continue;
        old = old ?: set_of_lines(current->record);
        if (!g_hash_table_contains(old, line))
            g_ptr_array_add(changed, line);
    }
    return changed;
}

static bool stops_if_changed(const Waka__ConfigLine *line)
{
    return line->stop == STOP(IF_CHANGED);
}

static void add_lines(GPtrArray *objections, Waka__ConfigLine *const *lines, size_t count,
                      Waka__ConfigLine__Stop stop)
{
    for (size_t i = 0; i < count; i++)
        if (lines[i]->stop == stop)
            g_ptr_array_add(objections, config_line_format(lines[i]));
}

/* Files */

/* `file` is a name, or NULL for all files together. */
static bool sets_anything(const struct config *config, const char *file)
{
    const struct record *record = config->record;
    for (size_t i = 0; i < record->n_lines; i++) {
        const Waka__ConfigLine *line = record->lines[i];
        if (line->verdict == VERDICT(USED) &&
            (file ? g_str_equal(line->file, file) : *line->key != '#'))
            return true;
    }
    return !file && record->n_settings > 0;
}

static size_t count_dropped_settings(const struct config *current, const struct config *proposed)
{
    size_t count = 0;
    for (size_t i = 0; i < current->record->n_settings; i++) {
        const struct setting *setting = current->record->settings[i];
        count += !record_find(proposed, setting->key, setting->index, setting->attribute);
    }
    return count;
}

static bool ends_within_a_line(ProtobufCBinaryData text)
{
    return text.len && !strchr("\r\n", text.data[text.len - 1]);
}

static bool is_start_of(ProtobufCBinaryData part, ProtobufCBinaryData whole)
{
    return part.len < whole.len && !memcmp(part.data, whole.data, part.len) &&
           !strchr("\r\n", whole.data[part.len]);
}

/* Some editors never end the last line, so that alone is no sign. */
static bool is_cut_short(const Waka__ConfigFile *file, const Waka__ConfigFile *old,
                         bool drops_settings)
{
    return ends_within_a_line(file->text) && !ends_within_a_line(old->text) &&
           (drops_settings || is_start_of(file->text, old->text));
}

static void add_files(GPtrArray *objections, const struct model *model,
                      const Waka__ConfigVersion *version, const struct config *proposed)
{
    size_t dropped = count_dropped_settings(model->config, proposed);
    for (size_t i = 0; i < version->n_files; i++) {
        const Waka__ConfigFile *file = version->files[i];
        const Waka__ConfigFile *old = config_same_file(config_version(model, 0), version, i);
        if (old && i > 0 && dropped && sets_anything(model->config, old->name) &&
            !sets_anything(proposed, file->name))
            add(objections, "%s sets nothing any more; if that is meant, delete its #INCLUDE",
                file->name);
        else if (old && is_cut_short(file, old, dropped))
            add(objections, "%s seems cut short, within a line; if it is whole, end that line",
                file->name);
    }
    size_t before = model->config->record->n_settings, after = proposed->record->n_settings;
    if (before > FEW_SETTINGS && after < before / 2)
        add(objections, "only %zu settings would be left of %zu; is %s the whole configuration?",
            after, before, version->files[0]->name);
}

/* What is stored */

static void add_retention(GPtrArray *objections, const char *key, int64_t before_s, int64_t after_s)
{
    if (after_s >= before_s)
        return;
    g_autofree char *before = duration_format(before_s), *after = duration_format(after_s);
    add(objections,
        "%s would fall from %s to %s ([[[DAYS:]HOURS:]MINUTES:]SECONDS), and older records would "
        "be deleted for good",
        key, before, after);
}

static void add_classes(GPtrArray *objections, const struct model *model,
                        const struct config *proposed)
{
    g_autoptr(GHashTable) dropped = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter classes;
    g_hash_table_iter_init(&classes, model->config->credentials[CREDENTIAL_CLASS]);
    for (void *name; g_hash_table_iter_next(&classes, &name, NULL);)
        if (config_has_class(model->config, name) && !config_has_class(proposed, name))
            g_hash_table_add(dropped, name);
    if (!g_hash_table_size(dropped))
        return;
    for_each_job (job, model->jobs)
        if (!job_has_ended(job->status) && g_hash_table_remove(dropped, job->spec->queue))
            add(objections,
                "class %s would go while it has jobs, such as %s, which would then run without its "
                "limits and hosts; first close it with DISABLED=TRUE and let it empty",
                job->spec->queue, job_label(job->id).text);
}

void config_add_losses(GPtrArray *objections, const struct model *model,
                       const struct config *proposed)
{
    /* A cluster that has had neither a file nor a job has nothing to lose. */
    if (model->cluster->config_version || model->cluster->last_job_id) {
        const struct retention_settings *before = &model->config->keep, *after = &proposed->keep;
        add_retention(objections, "HISTORYKEEPTIME", before->runs_s, after->runs_s);
        add_retention(objections, "ACCOUNTINGKEEPTIME", before->accounting_s, after->accounting_s);
        add_retention(objections, "EVENTKEEPTIME", before->events_s, after->events_s);
        add_retention(objections, "AUDITKEEPTIME", before->audit_s, after->audit_s);
    }
    add_classes(objections, model, proposed);
}

/* The whole */

GPtrArray *config_objections(const struct model *model, const Waka__ConfigVersion *version,
                             const struct config *proposed)
{
    GPtrArray *objections = g_ptr_array_new_with_free_func(g_free);
    if (sets_anything(proposed, NULL))
        add_files(objections, model, version, proposed);
    else
        add(objections, "%s has no setting, so every limit and standing reservation would go",
            version->files[0]->name);

    g_autoptr(GPtrArray) lost = config_lost_changes(model, proposed);
    for (unsigned i = 0; i < lost->len; i++)
        add(objections, "`changeparam %s` would be lost; add it to the file to keep it",
            ((const Waka__ConfigLine *)lost->pdata[i])->text);

    g_autoptr(GPtrArray) undone = account_edits_lost(model, proposed);
    for (unsigned i = 0; i < undone->len; i++)
        add(objections, "`waka %s` would be lost; start from `waka config show` to keep it",
            (const char *)undone->pdata[i]);

    g_autoptr(GPtrArray) changed = config_changed_lines(model->config, proposed, stops_if_changed);
    add_lines(objections, proposed->record->lines, proposed->record->n_lines, STOP(ALWAYS));
    add_lines(objections, (Waka__ConfigLine **)changed->pdata, changed->len, STOP(IF_CHANGED));
    config_add_losses(objections, model, proposed);
    return objections;
}
