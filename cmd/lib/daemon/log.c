#include "cmd/lib/daemon/log.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>

static bool to_journal;

/* The variable is inherited even where standard error has been redirected since. */
static bool is_journal(FILE *stream)
{
    struct stat status;
    if (fstat(fileno(stream), &status) != 0)
        return false;
    g_autofree char *name =
        g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return g_strcmp0(name, g_getenv("JOURNAL_STREAM")) == 0;
}

static void append_escaped(GString *line, const char *message)
{
    g_autofree char *text = g_strchomp(g_utf8_make_valid(message, -1));
    for (const char *each = text; *each; each = g_utf8_next_char(each)) {
        gunichar character = g_utf8_get_char(each);
        if (character == '\\')
            g_string_append(line, "\\\\");
        else if (character == ' ' ||
                 (g_unichar_isgraph(character) && !g_unichar_isspace(character)))
            g_string_append_unichar(line, character);
        else
            g_string_append_printf(line, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
}

static void write_line(int priority, const char *word, const char *message)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (to_journal) {
        g_string_printf(line, "<%d>", priority);
    } else {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        g_autofree char *stamp = g_date_time_format(now, "%FT%T.%f%:z");
        g_string_printf(line, "%s %s: ", stamp, word);
    }
    append_escaped(line, message);
    g_string_append_c(line, '\n');
    fputs(line->str, stderr);
}

static void write_error(const char *message)
{
    write_line(LOG_ERR, "error", message);
}

static void write_message(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    if (level & (G_LOG_LEVEL_ERROR | G_LOG_LEVEL_CRITICAL))
        write_error(message);
    else if (level & G_LOG_LEVEL_WARNING)
        write_line(LOG_WARNING, "warning", message);
    else if (level & G_LOG_LEVEL_MESSAGE)
        write_line(LOG_INFO, "info", message);
}

void log_start(void)
{
    to_journal = is_journal(stderr);
    g_log_set_default_handler(write_message, NULL);
    g_set_printerr_handler(write_error);
}
