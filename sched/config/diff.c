#include "sched/config/diff.h"

#include "proto/message.h"

/* Past this, all between the first and the last change is shown as replaced. */
#define COMPARISONS_MAX 1000000

struct diff_side {
    char **lines;
    unsigned start, end;
};

static char **lines_of(const Waka__ConfigFile *file)
{
    g_autofree char *bytes = file ? binary_to_string(file->text) : g_strdup("");
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    char **lines = g_strsplit(g_strchomp(text), "\n", -1);
    for (char **line = lines; *line; line++)
        g_strchomp(*line);
    return lines;
}

static void append_hunk(GString *diff, struct diff_side old, struct diff_side new)
{
    if (old.start == old.end && new.start == new.end)
        return;
    g_string_append_printf(diff, "@@ -%u,%u +%u,%u @@\n", old.start + (old.end > old.start),
                           old.end - old.start, new.start + (new.end > new.start),
                           new.end - new.start);
    for (unsigned i = old.start; i < old.end; i++)
        g_string_append_printf(diff, "-%s\n", old.lines[i]);
    for (unsigned i = new.start; i < new.end; i++)
        g_string_append_printf(diff, "+%s\n", new.lines[i]);
}

/* At [i * width + j], the longest run in common from lines i and j of the two sides on. */
static unsigned *common_lengths(struct diff_side old, struct diff_side new, size_t width)
{
    unsigned *common = g_new0(unsigned, (old.end - old.start + 1) * width);
    for (size_t i = old.end - old.start; i-- > 0;)
        for (size_t j = width - 1; j-- > 0;)
            common[i * width + j] =
                g_str_equal(old.lines[old.start + i], new.lines[new.start + j])
                    ? common[(i + 1) * width + j + 1] + 1
                    : MAX(common[(i + 1) * width + j], common[i * width + j + 1]);
    return common;
}

static void append_hunks(GString *diff, struct diff_side old, struct diff_side new)
{
    size_t width = new.end - new.start + 1;
    bool is_affordable = (old.end - old.start) * width <= COMPARISONS_MAX;
    g_autofree unsigned *common = is_affordable ? common_lengths(old, new, width) : NULL;
    struct diff_side gone = {old.lines, old.start, old.start},
                     come = {new.lines, new.start, new.start};
    while (common && gone.end < old.end && come.end < new.end) {
        const unsigned *here = &common[(gone.end - old.start) * width + come.end - new.start];
        if (g_str_equal(old.lines[gone.end], new.lines[come.end])) {
            append_hunk(diff, gone, come);
            gone.start = ++gone.end;
            come.start = ++come.end;
        } else if (here[width] >= here[1]) {
            gone.end++;
        } else {
            come.end++;
        }
    }
    gone.end = old.end;
    come.end = new.end;
    append_hunk(diff, gone, come);
}

static void append_file(GString *diff, const Waka__ConfigFile *before,
                        const Waka__ConfigFile *after)
{
    g_auto(GStrv) old_lines = lines_of(before);
    g_auto(GStrv) new_lines = lines_of(after);
    struct diff_side old = {old_lines, 0, g_strv_length(old_lines)};
    struct diff_side new = {new_lines, 0, g_strv_length(new_lines)};
    while (old.start < MIN(old.end, new.end) &&
           g_str_equal(old_lines[old.start], new_lines[new.start]))
        new.start = ++old.start;
    for (; old.start < MIN(old.end, new.end) &&
           g_str_equal(old_lines[old.end - 1], new_lines[new.end - 1]);
         old.end--)
        new.end--;
    if (old.start == old.end && new.start == new.end)
        return;
    g_string_append_printf(diff, "--- %s\n+++ %s\n", before ? before->name : "/dev/null",
                           after ? after->name : "/dev/null");
    append_hunks(diff, old, new);
}

/* From the main file's folder, so that it does not depend on where the command was typed. */
static const char *relative_name(const Waka__ConfigVersion *version, size_t index)
{
    const char *main_name = version->files[0]->name, *name = version->files[index]->name;
    const char *slash = strrchr(main_name, '/');
    size_t length = slash ? (size_t)(slash + 1 - main_name) : 0;
    return index == 0 ? "" : name + (strncmp(name, main_name, length) ? 0 : length);
}

const Waka__ConfigFile *config_same_file(const Waka__ConfigVersion *other,
                                         const Waka__ConfigVersion *version, size_t index)
{
    for (size_t i = 0; other && i < other->n_files; i++)
        if (g_str_equal(relative_name(other, i), relative_name(version, index)))
            return other->files[i];
    return NULL;
}

char *config_diff(const Waka__ConfigVersion *before, const Waka__ConfigVersion *after)
{
    GString *diff = g_string_new("");
    for (size_t i = 0; i < after->n_files; i++)
        append_file(diff, config_same_file(before, after, i), after->files[i]);
    for (size_t i = 0; before && i < before->n_files; i++)
        if (!config_same_file(after, before, i))
            append_file(diff, before->files[i], NULL);
    return g_string_free(diff, false);
}
