#include "sched/config/account_text.h"

#include "proto/base/idioms.h"
#include "proto/message.h"
#include "sched/config/named_limits.h"
#include "sched/config/source.h"
#include "sched/config/values.h"

#define ACCOUNT_KEY "ACCOUNTCFG"
#define LIST_SEPARATORS ", :\t[]"

/* Attributes */

const char *account_attribute_name(struct arena *arena, const char *typed)
{
    int length = (int)strcspn(typed, ":");
    g_autofree char *capitals = g_ascii_strup(typed, length);
    const struct parameter *row = parameter_find(blocks[CREDENTIAL_ACCOUNT].attributes, typed);
    if (row && row->type->form && !strchr(typed, '['))
        return proper_name(arena, row->names);
    if (row && row->type == &named_limit_type)
        return named_limit_spelling(arena, row, typed);
    if (g_str_has_suffix(capitals, "[USER]"))
        return arena_printf(arena, "%.*sPERUSER", (int)strcspn(capitals, "["), capitals);
    return arena_printf(arena, "%s%s", capitals, typed + length);
}

bool account_attribute_names(const struct account *account, const char *attribute,
                             struct account_names *names)
{
    static const struct account nobody;
    account = account ?: &nobody;
    const struct account_names *found = g_str_equal(attribute, "MEMBERULIST")   ? &account->users
                                        : g_str_equal(attribute, "MEMBERGLIST") ? &account->groups
                                        : g_str_equal(attribute, "MANAGERS")    ? &account->managers
                                                                                : NULL;
    if (found && names)
        *names = *found;
    return found != NULL;
}

/* Statements */

struct edited_attribute {
    const char *name; /* NULL once it is dropped. */
    const char *text; /* `NAME=VALUE`, as it was typed. */
};

struct edited_statement {
    const struct statement *statement; /* NULL for a new one. */
    const char *key, *index;
    size_t n_attributes;
    struct edited_attribute *attributes;
    bool has_changed, is_deleted;
};

struct text_editor {
    struct arena *arena;
    const struct config *config;
    const char *account;
    GPtrArray *own;    /* Of struct edited_statement: the account's, in order. */
    GPtrArray *others; /* Likewise those of users and groups that mention it. */
};

static struct edited_statement *open_statement(struct arena *arena,
                                               const struct statement *statement)
{
    struct edited_statement *edited = arena_array(arena, struct edited_statement, 1);
    *edited = (struct edited_statement){statement, statement->key, statement->index};
    for (char **text = statement_attributes(arena, statement); *text; text++) {
        const char *name =
            account_attribute_name(arena, arena_substring(arena, *text, strcspn(*text, "=")));
        arena_append(arena, edited, attributes, ((struct edited_attribute){name, *text}));
    }
    return edited;
}

static bool mentions(const struct statement *statement, const char *account)
{
    for (size_t i = 0; i < statement->n_words; i++)
        if (strstr(statement->words[i].text, account))
            return true;
    return false;
}

static void open_statements(struct text_editor *editor)
{
    const struct statements *all = editor->config->statements;
    for (size_t i = 0; i < all->n_items; i++) {
        const struct statement *statement = all->items[i];
        if (g_str_equal(statement->key, ACCOUNT_KEY)) {
            if (g_str_equal(statement->index, editor->account))
                g_ptr_array_add(editor->own, open_statement(editor->arena, statement));
        } else if (mentions(statement, editor->account) &&
                   names_include("USERCFG GROUPCFG", statement->key)) {
            g_ptr_array_add(editor->others, open_statement(editor->arena, statement));
        }
    }
}

#define for_each_attribute(attribute, edited, wanted)                                              \
    for (struct edited_attribute * (attribute) = (edited)->attributes;                             \
         (attribute) && (attribute) < (edited)->attributes + (edited)->n_attributes;               \
         (attribute)++)                                                                            \
        if (g_strcmp0((attribute)->name, wanted) == 0)

static const char *value_of(const struct edited_attribute *attribute)
{
    const char *equals = strchr(attribute->text, '=');
    return equals ? equals + 1 : "";
}

static void set_value(struct text_editor *editor, struct edited_statement *edited,
                      struct edited_attribute *attribute, const char *value)
{
    attribute->text = arena_printf(editor->arena, "%s=%s", attribute->name, value);
    edited->has_changed = true;
}

static void drop(struct edited_statement *edited, struct edited_attribute *attribute)
{
    attribute->name = NULL;
    edited->has_changed = true;
}

/* The account's last statement, which is made if it has none. */
static struct edited_statement *last_own(struct text_editor *editor)
{
    if (!editor->own->len) {
        struct edited_statement *added = arena_array(editor->arena, struct edited_statement, 1);
        *added = (struct edited_statement){NULL, ACCOUNT_KEY, editor->account};
        g_ptr_array_add(editor->own, added);
    }
    return editor->own->pdata[editor->own->len - 1];
}

/* The account's last attribute of this name, which is made if there is none. */
static struct edited_attribute *last_attribute(struct text_editor *editor, const char *name,
                                               struct edited_statement **edited)
{
    struct edited_attribute *last = NULL;
    for (unsigned i = editor->own->len; i-- > 0 && !last;) {
        *edited = editor->own->pdata[i];
        for_each_attribute(attribute, *edited, name) last = attribute;
    }
    if (last)
        return last;
    *edited = last_own(editor);
    arena_append(editor->arena, *edited, attributes, ((struct edited_attribute){name, ""}));
    return &(*edited)->attributes[(*edited)->n_attributes - 1];
}

/* Changes */

static void set_attribute(struct text_editor *editor, const char *name, const char *value)
{
    struct edited_statement *edited;
    struct edited_attribute *kept = *value ? last_attribute(editor, name, &edited) : NULL;
    if (kept)
        set_value(editor, edited, kept, value);
    for (unsigned i = 0; i < editor->own->len; i++) {
        edited = editor->own->pdata[i];
        for_each_attribute(attribute, edited, name) if (attribute != kept) drop(edited, attribute);
    }
}

/* `names` is a set. An empty ALIST stays, since it makes the ADEF beside it a membership. */
static void remove_names(struct text_editor *editor, struct edited_statement *edited,
                         const char *list, GHashTable *names)
{
    for_each_attribute(attribute, edited, list)
    {
        g_auto(GStrv) before = g_strsplit_set(value_of(attribute), LIST_SEPARATORS, -1);
        g_autoptr(GString) after = g_string_new("");
        bool has_removed = false;
        for (char **name = before; *name; name++) {
            if (g_hash_table_contains(names, keyword_or_name(*name)))
                has_removed = true;
            else if (**name)
                g_string_append_printf(after, "%s%s", after->len ? "," : "", *name);
        }
        if (has_removed && (after->len || g_str_equal(list, "ALIST")))
            set_value(editor, edited, attribute, after->str);
        else if (has_removed)
            drop(edited, attribute);
    }
}

/* `edited` is a user's or a group's. */
static void leave_account(struct text_editor *editor, struct edited_statement *edited,
                          bool drops_default)
{
    g_autoptr(GHashTable) account = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(account, (char *)editor->account);
    remove_names(editor, edited, "ALIST", account);
    if (drops_default)
        remove_names(editor, edited, "ADEF", account);
}

static void remove_members(struct text_editor *editor, const char *list, GHashTable *names)
{
    for (unsigned i = 0; i < editor->own->len; i++)
        remove_names(editor, editor->own->pdata[i], list, names);
    enum credential_kind kind =
        g_str_equal(list, "MEMBERULIST") ? CREDENTIAL_USER : CREDENTIAL_GROUP;
    for (unsigned i = 0; i < editor->others->len && !g_str_equal(list, "MANAGERS"); i++) {
        struct edited_statement *edited = editor->others->pdata[i];
        if (g_str_equal(edited->key, blocks[kind].key) &&
            g_hash_table_contains(names, edited->index))
            leave_account(editor, edited,
                          config_credential(editor->config, kind, edited->index)->account_list);
    }
}

static void change_list(struct text_editor *editor, const Waka__EditAccount *edit, const char *list)
{
    g_autoptr(GHashTable) removed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) added = g_string_new("");
    for (size_t i = 0; i < edit->n_changes; i++) {
        const Waka__AccountChange *change = edit->changes[i];
        if (change->kind == ACCOUNT_CHANGE(REMOVE_NAME) && g_str_equal(change->attribute, list))
            g_hash_table_add(removed, change->value);
        else if (change->kind == ACCOUNT_CHANGE(ADD_NAME) && g_str_equal(change->attribute, list))
            g_string_append_printf(added, ",%s", change->value);
    }
    if (added->len) {
        struct edited_statement *edited;
        struct edited_attribute *attribute = last_attribute(editor, list, &edited);
        g_string_prepend(added, value_of(attribute));
        set_value(editor, edited, attribute, added->str + (*added->str == ','));
    }
    if (g_hash_table_size(removed))
        remove_members(editor, list, removed);
}

static void remove_account(struct text_editor *editor)
{
    for (unsigned i = 0; i < editor->own->len; i++) {
        struct edited_statement *edited = editor->own->pdata[i];
        edited->has_changed = edited->is_deleted = true;
    }
    for (unsigned i = 0; i < editor->others->len; i++)
        leave_account(editor, editor->others->pdata[i], true);
}

static void make_changes(struct text_editor *editor, const Waka__EditAccount *edit)
{
    for (size_t i = 0; i < edit->n_changes; i++) {
        const Waka__AccountChange *change = edit->changes[i];
        if (change->kind == ACCOUNT_CHANGE(ADD_ACCOUNT))
            last_own(editor);
        else if (change->kind == ACCOUNT_CHANGE(REMOVE_ACCOUNT))
            remove_account(editor);
        else if (change->kind == ACCOUNT_CHANGE(SET))
            set_attribute(editor, change->attribute, change->value);
    }
    change_list(editor, edit, "MEMBERULIST");
    change_list(editor, edit, "MEMBERGLIST");
    change_list(editor, edit, "MANAGERS");
}

/* Files */

/* Without a line end; "" if nothing is left of it. */
static const char *statement_text(struct arena *arena, const struct edited_statement *edited)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < edited->n_attributes; i++) {
        const char *typed = edited->attributes[i].text;
        const char *quote = !strpbrk(typed, " \t") ? "" : strchr(typed, '"') ? "'" : "\"";
        int length = (int)(value_of(&edited->attributes[i]) - typed);
        if (edited->attributes[i].name && strchr(typed, '='))
            g_string_append_printf(text, " %.*s%s%s%s", length, typed, quote, typed + length,
                                   quote);
        else if (edited->attributes[i].name)
            g_string_append_printf(text, " %s", typed);
    }
    if (edited->is_deleted || (!text->len && !g_str_equal(edited->key, ACCOUNT_KEY)))
        return "";
    return arena_printf(arena, "%s[%s]%s", edited->key, edited->index, text->str);
}

/* What becomes of the lines of one file, by their numbers. */
struct file_edit {
    GHashTable *replaced; /* By text that is to stand before the line's comment. */
    const char *added;    /* Or NULL. */
    unsigned added_before;
};

static void append_line(GString *text, const char *content, const char *line, const char *line_end)
{
    int before_comment = (int)strcspn(line, "#\r\n");
    int comment_length = (int)strcspn(line + before_comment, "\r\n");
    if (*content || comment_length)
        g_string_append_printf(text, "%s%s%.*s%s", content, *content && comment_length ? " " : "",
                               comment_length, line + before_comment, line_end);
}

static char *edited_text(const char *old, const struct file_edit *edit)
{
    GString *text = g_string_sized_new(strlen(old));
    const char *line_end = strstr(old, "\r\n") ? "\r\n" : "\n", *added = edit->added;
    for (unsigned number = 1; *old; number++) {
        const char *end = old + strcspn(old, "\r\n");
        end += *end == '\r';
        end += *end == '\n';
        if (added && number == edit->added_before)
            append_line(text, g_steal_pointer(&added), "", line_end);
        const char *content = g_hash_table_lookup(edit->replaced, GUINT_TO_POINTER(number));
        if (content)
            append_line(text, content, old, line_end);
        else
            g_string_append_len(text, old, end - old);
        old = end;
    }
    if (added && text->len && !strchr("\r\n", text->str[text->len - 1]))
        g_string_append(text, line_end);
    if (added)
        append_line(text, added, "", line_end);
    return g_string_free(text, false);
}

static void note_replacements(struct arena *arena, const GPtrArray *statements, const char *file,
                              struct file_edit *edit)
{
    for (unsigned i = 0; i < statements->len; i++) {
        const struct edited_statement *edited = statements->pdata[i];
        const struct statement *statement = edited->statement;
        if (!statement || !edited->has_changed || !g_str_equal(statement->lines[0]->file, file))
            continue;
        for (size_t j = 0; j < statement->n_lines; j++)
            g_hash_table_insert(edit->replaced, GUINT_TO_POINTER(statement->lines[j]->number),
                                (char *)(j ? "" : statement_text(arena, edited)));
    }
}

struct text_position {
    const char *file;
    unsigned before_line; /* 0: at the end. */
};

/* After the last account, if there is one before the trailing lines. */
static struct text_position place_for_new(const struct config *config, size_t trailing,
                                          const char *main_file)
{
    const struct record *record = config->record;
    for (size_t i = record->n_lines - trailing; i-- > 0;)
        if (g_str_equal(record->lines[i]->key, ACCOUNT_KEY))
            return (struct text_position){record->lines[i]->file, record->lines[i]->number + 1};
    if (!trailing)
        return (struct text_position){main_file};
    const Waka__ConfigLine *first = record->lines[record->n_lines - trailing];
    return (struct text_position){first->file, first->number};
}

static Waka__ConfigFile *edited_file(const struct text_editor *editor, Waka__ConfigFile *file,
                                     struct text_position for_new)
{
    struct arena *arena = editor->arena;
    g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
    struct file_edit edit = {replaced, NULL, for_new.before_line};
    note_replacements(arena, editor->own, file->name, &edit);
    note_replacements(arena, editor->others, file->name, &edit);
    const struct edited_statement *first = editor->own->len ? editor->own->pdata[0] : NULL;
    if (first && !first->statement && g_str_equal(for_new.file, file->name))
        edit.added = statement_text(arena, first);
    if (!edit.added && !g_hash_table_size(replaced))
        return file;
    g_autofree char *old = binary_to_string(file->text);
    Waka__ConfigFile *edited = arena_message(arena, waka__config_file);
    edited->name = file->name;
    edited->text = binary_of_string(arena_keep(arena, edited_text(old, &edit), g_free));
    return edited;
}

void account_text_edit(struct arena *arena, const struct config *config, size_t trailing,
                       const Waka__EditAccount *edit, Waka__ConfigVersion *version)
{
    struct text_editor editor = {arena, config, edit->name, arena_list(arena), arena_list(arena)};
    open_statements(&editor);
    make_changes(&editor, edit);

    Waka__ConfigFile *first = version->n_files ? version->files[0] : NULL;
    if (!first) {
        first = arena_message(arena, waka__config_file);
        first->name = "waka.cfg";
    }
    struct text_position for_new = place_for_new(config, trailing, first->name);
    size_t count = MAX(version->n_files, 1);
    Waka__ConfigFile **files = arena_array(arena, Waka__ConfigFile *, count);
    for (size_t i = 0; i < count; i++)
        files[i] = edited_file(&editor, i ? version->files[i] : first, for_new);
    version->files = files;
    version->n_files = count;
}
