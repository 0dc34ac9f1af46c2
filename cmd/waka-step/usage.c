#include "cmd/waka-step/usage.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* Counted from the column after the program's name: see proc(5). */
enum {
    STAT_USER = 11,
    STAT_SYSTEM,
    STAT_CHILDRENS_USER,
    STAT_CHILDRENS_SYSTEM,
    STAT_RESIDENT = 21,
    PROCESSES_MAX = 4096,
};

/* To be freed. Empty if the process has gone. */
static char *read_proc(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static uint64_t measure_one(pid_t pid, Waka__StepUsage *sum)
{
    g_autofree char *stat = read_proc(pid, "stat");
    uint64_t columns[STAT_RESIDENT + 1] = {0};
    const char *at = strrchr(stat, ')');
    for (int i = 0; i <= STAT_RESIDENT && at && (at = strchr(at + 1, ' ')); i++)
        columns[i] = g_ascii_strtoull(at, NULL, 10);
    long ticks_per_s = sysconf(_SC_CLK_TCK);
    sum->user_ms += (columns[STAT_USER] + columns[STAT_CHILDRENS_USER]) * 1000 / ticks_per_s;
    sum->system_ms += (columns[STAT_SYSTEM] + columns[STAT_CHILDRENS_SYSTEM]) * 1000 / ticks_per_s;
    return columns[STAT_RESIDENT] * sysconf(_SC_PAGESIZE) >> 10;
}

uint64_t usage_measure(pid_t pid, Waka__StepUsage *sum)
{
    pid_t family[PROCESSES_MAX] = {pid};
    uint64_t resident_kb = 0;
    for (size_t i = 0, count = 1; i < count; i++) {
        resident_kb += measure_one(family[i], sum);
        g_autofree char *file = g_strdup_printf("task/%d/children", family[i]);
        g_autofree char *children = read_proc(family[i], file);
        for (char *at = children;
             count < PROCESSES_MAX && (family[count] = (pid_t)strtol(at, &at, 10)) > 0;)
            count++;
    }
    return resident_kb;
}

void usage_add(Waka__StepUsage *sum, const Waka__StepUsage *part)
{
    if (!part)
        return;
    sum->user_ms += part->user_ms;
    sum->system_ms += part->system_ms;
    sum->peaks_kb += part->peaks_kb;
    if (part->task_peak_kb <= sum->task_peak_kb)
        return;
    sum->task_peak_kb = part->task_peak_kb;
    sum->peak_rank = part->peak_rank;
    sum->peak_node = part->peak_node;
}
