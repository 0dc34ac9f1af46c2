#include "sched/config/source.h"

#include "sched/config/quota_set.h"

#define BLANKS " \t\f\v"
#define INCLUDE "#INCLUDE"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct source_file {
    const Waka__ConfigFile *file;
    const struct source_file *includer;
};

struct source_reader {
    struct config *config;
    struct includer includer;
    struct statements statements;
    struct source_file files[CONFIG_FILES_MAX];
    size_t n_files, size_bytes;

    /* The file being read, and the index of its next line. */
    const struct source_file *current;
    char *name; /* As valid UTF-8. */
    char **lines;
    char **contents; /* Of each line, then NULL; see content_of(). */
    unsigned next;
    const struct statement *previous;

    /* The statement being read. They are kept so as not to be allocated for each. */
    GString *text, *word;
    GArray *starts; /* The offset in `text` of each of its lines. */
};

static char *keep(struct source_reader *reader, char *text)
{
    return arena_keep(reader->config->arena, text, g_free);
}

/* Text from a web page or a chat has characters of no width, and blanks of many widths. */
static char *as_it_looks(const char *text)
{
    GString *seen = g_string_new("");
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char(text);
        GUnicodeType type = g_unichar_type(letter);
        if (type != G_UNICODE_FORMAT)
            g_string_append_unichar(seen, type == G_UNICODE_SPACE_SEPARATOR ? ' ' : letter);
    }
    return g_string_free(seen, false);
}

/* Without its comment and the blanks around. */
static char *content_of(struct source_reader *reader, const char *line)
{
    char *raw = arena_substring(reader->config->arena, line, strcspn(line, "#"));
    if (g_str_is_ascii(raw))
        return g_strstrip(raw);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    return g_strstrip(keep(reader, as_it_looks(valid)));
}

char *in_capitals(struct config *config, const char *text, size_t length)
{
    char *copy = arena_substring(config->arena, text, length);
    for (char *letter = copy; *letter; letter++)
        *letter = g_ascii_toupper(*letter);
    return copy;
}

/* Puts the line that was last taken on the record. */
static Waka__ConfigLine *add_line(struct source_reader *reader, const char *key)
{
    struct arena *arena = reader->config->arena;
    Waka__ConfigLine *line = arena_message(arena, waka__config_line);
    line->file = reader->name;
    line->number = MAX(reader->next, 1);
    line->key = (char *)key;
    line->text = reader->next ? reader->contents[reader->next - 1] : "";
    arena_append(arena, reader->config->record, lines, line);
    return line;
}

/* #INCLUDE */

/* The name, if the line is the directive. Unless it is in capitals, `#include the gpu nodes` is
 * the comment that it seems to be. */
static char *included_name(struct source_reader *reader, const char *line)
{
    line += strspn(line, BLANKS);
    if (g_ascii_strncasecmp(line, INCLUDE, strlen(INCLUDE)) != 0 ||
        !strchr(BLANKS, line[strlen(INCLUDE)]))
        return NULL;
    const char *name = content_of(reader, line + strlen(INCLUDE));
    size_t length = strlen(name);
    if (length > 1 && strchr("\"'", *name) && name[length - 1] == *name)
        return g_strndup(name + 1, length - 2);
    bool is_prose = !g_str_has_prefix(line, INCLUDE) && (!*name || strpbrk(name, BLANKS));
    return is_prose ? NULL : g_strdup(name);
}

static const char *skip_dots(const char *path)
{
    while (g_str_has_prefix(path, "./"))
        path += 2;
    return path;
}

static char *path_beside(const char *file, const char *name)
{
    const char *slash = strrchr(file, '/');
    int folder_length = slash && *name != '/' ? (int)(slash + 1 - file) : 0;
    return g_strdup_printf("%.*s%s", folder_length, file, skip_dots(name));
}

static bool is_file(const struct source_file *file, const char *path)
{
    return g_str_equal(skip_dots(file->file->name), skip_dots(path));
}

static bool is_new_file(struct source_reader *reader, Waka__ConfigLine *line, const char *path)
{
    for (const struct source_file *file = reader->current; file; file = file->includer) {
        if (is_file(file, path)) {
            remark(reader->config, line, REMARK_ERROR, "include loop: %s includes itself", path);
            return false;
        }
    }
    for (size_t i = 0; i < reader->n_files; i++) {
        if (is_file(&reader->files[i], path)) {
            remark(reader->config, line, REMARK_WARNING, "%s is already included", path);
            return false;
        }
    }
    return true;
}

static void include(struct source_reader *reader, const char *name)
{
    Waka__ConfigLine *line = add_line(reader, INCLUDE);
    line_mark_used(line);
    g_autofree char *path = path_beside(reader->current->file->name, name);
    g_autoptr(GError) error = NULL;
    const Waka__ConfigFile *file = NULL;
    if (!*name)
        remark(reader->config, line, REMARK_ERROR, INCLUDE " needs the name of a file");
    else if (!is_new_file(reader, line, path))
        return;
    else if (reader->n_files == CONFIG_FILES_MAX)
        remark(reader->config, line, REMARK_ERROR,
               "past the limit of %d files: is there an include loop?", CONFIG_FILES_MAX);
    else if ((file = reader->includer.fetch(reader->includer.data, path, &error)))
        reader->files[reader->n_files++] = (struct source_file){file, reader->current};
    else
        remark(reader->config, line, REMARK_ERROR, "cannot include %s: %s", name, error->message);
}

/* Quota sets */

struct quota_block {
    struct config *config;
    size_t n_lines;
    Waka__ConfigLine **lines;
};

static void report_quota_line(void *data, unsigned number, bool fatal, const char *message)
{
    struct quota_block *block = data;
    size_t i = block->n_lines - 1;
    while (i > 0 && block->lines[i]->number > number)
        i--;
    remark(block->config, block->lines[i], fatal ? REMARK_ERROR : REMARK_UNSUPPORTED, "%s",
           message);
}

static void read_quota_set(struct source_reader *reader)
{
    struct config *config = reader->config;
    struct quota_block block = {config};
    g_autoptr(GString) text = g_string_new("");
    for (bool is_closed = false; !is_closed && reader->contents[reader->next];) {
        g_string_append_printf(text, "%s\n", reader->lines[reader->next]);
        const char *content = reader->contents[reader->next++];
        is_closed = g_str_equal(content, "}");
        if (!*content)
            continue;
        char *key = in_capitals(reader->config, content, strcspn(content, BLANKS));
        arena_append(config->arena, &block, lines, add_line(reader, key));
        line_mark_used(block.lines[block.n_lines - 1]);
    }
    g_assert(block.n_lines > 0); /* The caller saw the brace. */
    g_autofree char *valid = g_utf8_make_valid(text->str, -1);
    struct quota_set *set =
        quota_set_parse(config->arena, valid, block.lines[0]->file, block.lines[0]->number,
                        (struct quota_listener){report_quota_line, &block});
    if (set)
        g_ptr_array_add(config->quota_sets, set);
}

/* Statements */

static void check_letters(struct source_reader *reader, Waka__ConfigLine *line)
{
    static const char *const marks[] = {"“", "”", "„", "‘", "’"};
    if (g_str_is_ascii(line->text))
        return;
    if (strstr(line->text, "\xef\xbf\xbd"))
        remark(reader->config, line, REMARK_ERROR, "the line is not UTF-8 text");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        if (strstr(line->text, marks[i])) {
            remark(reader->config, line, REMARK_SUSPECT,
                   "the typographic quotation mark %s is read as a letter; write \" or '",
                   marks[i]);
            break;
        }
    }
}

/* Joins a line with those that continue it. */
static const char *join_lines(struct source_reader *reader, struct statement *statement)
{
    GString *text = g_string_truncate(reader->text, 0);
    GArray *starts = g_array_set_size(reader->starts, 0);
    bool continues = true;
    while (continues && reader->lines[reader->next]) {
        const char *content = reader->contents[reader->next++];
        if (!*content)
            continue;
        Waka__ConfigLine *line = add_line(reader, "");
        arena_append(reader->config->arena, statement, lines, line);
        check_letters(reader, line);
        g_array_append_val(starts, text->len);
        continues = g_str_has_suffix(content, "\\");
        g_string_append_len(text, content, (gssize)strlen(content) - continues);
    }
    if (continues)
        remark(reader->config, statement->lines[statement->n_lines - 1], REMARK_SUSPECT,
               "the file ends after a backslash, as if it were cut short");
    return text->str;
}

static bool is_quote(char letter)
{
    return letter == '"' || letter == '\'';
}

/* Quotes are dropped, as they are from a word. */
static char *read_index(struct source_reader *reader, const char *text, size_t length)
{
    char *index = arena_array(reader->config->arena, char, length + 1), *end = index;
    for (size_t i = 0; i < length; i++)
        if (!is_quote(text[i]))
            *end++ = text[i];
    return g_strstrip(index);
}

/* Returns what follows the key, the index and any `=`. */
static const char *split_key(struct source_reader *reader, struct statement *statement,
                             const char *text)
{
    size_t length = strcspn(text, BLANKS "[=");
    statement->key = in_capitals(reader->config, text, length);
    statement->is_capitalised = !strncmp(statement->key, text, length);
    statement->is_assignment = text[length] == '=';
    statement->index = "";
    const char *rest = text + length + strspn(text + length, BLANKS);
    const char *end = rest;
    for (int depth = 0; *rest == '[' && *end; end++) {
        depth += (*end == '[') - (*end == ']');
        if (depth == 0) {
            statement->index = read_index(reader, rest + 1, end - rest - 1);
            rest = end + 1 + strspn(end + 1, BLANKS);
            break;
        }
    }
    return rest + (*rest == '=');
}

/* Quotes protect blanks, and are dropped. */
static const char *read_word(const char *text, GString *word)
{
    while (*text && !strchr(BLANKS, *text)) {
        const char *closing = is_quote(*text) ? strchr(text + 1, *text) : NULL;
        if (closing)
            g_string_append_len(word, text + 1, closing - text - 1);
        else
            g_string_append_c(word, *text);
        text = (closing ?: text) + 1;
    }
    return text;
}

static void read_statement(struct source_reader *reader)
{
    struct arena *arena = reader->config->arena;
    struct statement *statement = arena_array(arena, struct statement, 1);
    statement->is_indented = strspn(reader->lines[reader->next], BLANKS) > 0;
    statement->previous = reader->previous;
    const char *text = join_lines(reader, statement);
    const GArray *starts = reader->starts;
    const char *rest = split_key(reader, statement, text);
    for (size_t at = 0; *(rest += strspn(rest, BLANKS));) {
        while (at + 1 < starts->len && text + g_array_index(starts, size_t, at + 1) <= rest)
            at++;
        GString *letters = g_string_truncate(reader->word, 0);
        rest = read_word(rest, letters);
        struct word word = {arena_substring(arena, letters->str, letters->len),
                            statement->lines[at]};
        arena_append(arena, statement, words, word);
    }
    for (size_t i = 0; i < statement->n_lines; i++) {
        statement->lines[i]->key = (char *)statement->key;
        statement->lines[i]->index = (char *)statement->index;
    }
    arena_append(arena, &reader->statements, items, statement);
    reader->previous = statement;
}

/* Files */

/* Cuts `text` into lines in place, and undoes whatever an editor or a mail program made of line
 * ends and blanks. */
static char **split_lines(char *text)
{
    GPtrArray *lines = g_ptr_array_new();
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? 3 : 0;
    while (*text && lines->len <= CONFIG_LINES_MAX) {
        char *line = text, *end = text + strcspn(text, "\r\n");
        text = end + (*end == '\r');
        text += *text == '\n';
        *end = '\0';
        for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
            at[0] = at[1] = ' ';
        g_ptr_array_add(lines, line);
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, false);
}

static void read_line(struct source_reader *reader)
{
    const char *line = reader->lines[reader->next];
    const char *content = reader->contents[reader->next];
    if (*content == '{') {
        read_quota_set(reader);
    } else if (*content) {
        read_statement(reader);
    } else {
        reader->next++;
        g_autofree char *name = included_name(reader, line);
        if (name)
            include(reader, name);
    }
}

static void read_lines(struct source_reader *reader)
{
    unsigned count = g_strv_length(reader->lines);
    g_autofree char **contents = reader->contents = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++)
        contents[i] = content_of(reader, reader->lines[i]);
    while (reader->next < count)
        read_line(reader);
}

struct statements source_read(struct config *config, const Waka__ConfigFile *main_file,
                              struct includer includer)
{
    g_autoptr(GString) joined = g_string_new("");
    g_autoptr(GString) word = g_string_new("");
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(size_t));
    struct source_reader reader = {config,          includer,       .files = {{main_file}},
                                   .n_files = 1,    .text = joined, .word = word,
                                   .starts = starts};
    size_t line_count = 0;
    for (size_t i = 0; i < reader.n_files; i++) {
        ProtobufCBinaryData text = reader.files[i].file->text;
        g_autofree char *copy = g_strndup(text.len ? (const char *)text.data : "", text.len);
        g_autofree char **lines = reader.lines = split_lines(copy);
        reader.current = &reader.files[i];
        reader.name = keep(&reader, g_utf8_make_valid(reader.current->file->name, -1));
        reader.next = 0;
        reader.previous = NULL;
        reader.size_bytes += text.len;
        line_count += g_strv_length(lines);
        if (reader.size_bytes > CONFIG_BYTES_MAX || line_count > CONFIG_LINES_MAX) {
            remark(config, add_line(&reader, ""), REMARK_ERROR,
                   "the configuration is past the limit of %d MiB or %d lines",
                   CONFIG_BYTES_MAX >> 20, CONFIG_LINES_MAX);
            break;
        }
        if (text.len && memchr(text.data, '\0', text.len))
            remark(config, add_line(&reader, ""), REMARK_ERROR,
                   "the file holds NUL bytes, as UTF-16 does: save it as UTF-8 text");
        else
            read_lines(&reader);
    }
    return reader.statements;
}

char *statement_join(struct config *config, const struct statement *statement)
{
    GString *text = g_string_new("");
    for (size_t i = 0; i < statement->n_words; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", statement->words[i].text);
    return arena_keep(config->arena, g_string_free(text, false), g_free);
}

/* Whether blanks split one attribute here, as in `MAXJOB = 4` and `QOSLIST=a, b`. A submit rule's
 * conditions are a value that looks like an attribute. */
static bool continues_with(const GString *attribute, const char *word)
{
    if (g_ascii_strcasecmp(attribute->str, "IF=") == 0)
        return true;
    bool names_value = strpbrk(word, "=<>") && g_ascii_isalpha(*word);
    char last = attribute->len ? attribute->str[attribute->len - 1] : '\0';
    return (*word && strchr("=<>,", *word)) || (last && strchr("=<>,", last) && !names_value);
}

GString *statement_next_attribute(const struct statement *statement, size_t *next)
{
    GString *text = g_string_new(statement->words[(*next)++].text);
    while (*next < statement->n_words && continues_with(text, statement->words[*next].text))
        g_string_append(text, statement->words[(*next)++].text);
    return text;
}

char **statement_attributes(struct arena *arena, const struct statement *statement)
{
    char **attributes = arena_array(arena, char *, statement->n_words + 1);
    for (size_t next = 0, count = 0; next < statement->n_words; count++)
        attributes[count] = arena_keep(
            arena, g_string_free(statement_next_attribute(statement, &next), false), g_free);
    return attributes;
}
