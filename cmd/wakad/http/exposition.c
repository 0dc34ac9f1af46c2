#include "cmd/wakad/http/exposition.h"

#include <inttypes.h>

static void begin_family(struct exposition *out, const char *name, const char *help,
                         const char *type)
{
    out->family = name;
    g_string_append_printf(out->text, "# HELP waka_%s %s\n# TYPE waka_%s %s\n", name, help, name,
                           type);
}

void exposition_family(struct exposition *out, const char *name, const char *help)
{
    begin_family(out, name, help, g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

void exposition_histogram(struct exposition *out, const char *name, const char *help)
{
    begin_family(out, name, help, "histogram");
}

/* Percent-encoding leaves no quotation mark, backslash or newline. */
static void append_label(GString *text, char before, const char *name, const char *value)
{
    g_string_append_printf(text, "%c%s=\"", before, name);
    g_string_append_uri_escaped(text, value, "()+", TRUE);
    g_string_append_c(text, '"');
}

static void begin_sample(struct exposition *out, const char *suffix, const char *const *labels)
{
    g_string_append_printf(out->text, "waka_%s%s", out->family, suffix);
    append_label(out->text, '{', "cluster", out->cluster);
    for (; labels && *labels; labels += 2)
        append_label(out->text, ',', labels[0], labels[1]);
}

void exposition_part(struct exposition *out, const char *suffix, const char *const *labels,
                     uint64_t value)
{
    begin_sample(out, suffix, labels);
    g_string_append_printf(out->text, "} %" PRIu64 "\n", value);
}

void exposition_sample(struct exposition *out, const char *const *labels, uint64_t value)
{
    exposition_part(out, "", labels, value);
}

void exposition_metric(struct exposition *out, const char *name, const char *help, uint64_t value)
{
    exposition_family(out, name, help);
    exposition_sample(out, NULL, value);
}

void exposition_seconds(struct exposition *out, const char *name, const char *help, int64_t ms)
{
    exposition_family(out, name, help);
    begin_sample(out, "", NULL);
    g_string_append_printf(out->text, "} %.3f\n", ms / 1000.0);
}
