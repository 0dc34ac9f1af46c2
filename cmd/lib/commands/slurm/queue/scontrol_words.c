#include <string.h>

#include "cmd/lib/commands/slurm/queue/scontrol.h"

bool scontrol_word_is(const char *word, const char *name, size_t least)
{
    size_t length = strcspn(word, "=");
    return length >= MIN(least, strlen(name)) && g_ascii_strncasecmp(word, name, length) == 0;
}

const char *scontrol_value(const char *word)
{
    const char *sign = strchr(word, '=');
    return sign ? sign + 1 : NULL;
}

const char *scontrol_template(const struct scontrol *scontrol, const char *template)
{
    GString *text = g_string_new(template);
    g_string_replace(text, "\n", scontrol->on_one_line ? " " : "\n   ", 0);
    g_string_append(text, scontrol->on_one_line ? "" : "\n");
    return kept(scontrol->cli, g_string_free(text, false));
}
