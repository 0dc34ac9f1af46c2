#include "cmd/waka-supervisor/proctrack.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STAT_PARENT_COLUMN = 4, /* See proc(5). */
    STAT_START_COLUMN = 22,
    FREEZE_ROUNDS_MAX = 16,
};

struct process {
    pid_t pid;
    pid_t parent;
    unsigned long long start_ticks; /* Tells it from a later process with the same pid. */
};

struct process_list {
    struct process *processes;
    size_t count;
};

static bool read_stat(int directory_fd, const char *path, struct process *process)
{
    char line[1024];
    int fd = openat(directory_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, line, sizeof line - 1);
    close(fd);
    if (size <= 0)
        return false;
    line[size] = '\0';

    /* The second column is the program's name, which may hold blanks and parentheses. */
    const char *at = strrchr(line, ')');
    process->pid = (pid_t)strtol(line, NULL, 10);
    for (int column = 3; at && (at = strchr(at + 1, ' ')); column++) {
        if (column == STAT_PARENT_COLUMN)
            process->parent = (pid_t)strtol(at, NULL, 10);
        if (column == STAT_START_COLUMN) {
            process->start_ticks = strtoull(at, NULL, 10);
            return true;
        }
    }
    return false;
}

static int compare_pids(const void *left, const void *right)
{
    return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

static void process_list_add(struct process_list *process_list, struct process process)
{
    struct process *grown =
        reallocarray(process_list->processes, process_list->count + 1, sizeof process);
    if (grown) {
        process_list->processes = grown;
        grown[process_list->count++] = process;
    }
}

/* Every process of the machine, by pid. */
static struct process_list take_process_list(void)
{
    struct process_list process_list = {0};
    DIR *proc = opendir("/proc");
    if (!proc)
        return process_list;
    for (const struct dirent *entry; (entry = readdir(proc));) {
        char path[sizeof entry->d_name + sizeof "/stat"];
        snprintf(path, sizeof path, "%s/stat", entry->d_name);
        struct process process = {0};
        if (*path >= '1' && *path <= '9' && read_stat(dirfd(proc), path, &process))
            process_list_add(&process_list, process);
    }
    closedir(proc);
    if (process_list.count)
        qsort(process_list.processes, process_list.count, sizeof *process_list.processes,
              compare_pids);
    return process_list;
}

static bool descends_from(const struct process_list *process_list, const struct process *process,
                          pid_t root)
{
    /* A census is not of one instant, so a reused pid could make a circle. */
    for (size_t depth = 0; process && depth < process_list->count; depth++) {
        if (process->parent == root)
            return true;
        process = bsearch(&(struct process){.pid = process->parent}, process_list->processes,
                          process_list->count, sizeof *process, compare_pids);
    }
    return false;
}

/* The descriptor pins the process, so the signal cannot reach a stranger that took its pid. */
static void signal_process(const struct process *process, int signal_number)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", process->pid);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return;
    struct process present = {0};
    if (read_stat(fd, "stat", &present) && present.start_ticks == process->start_ticks)
        syscall(SYS_pidfd_send_signal, fd, signal_number, NULL, 0);
    close(fd);
}

/* The census is complete before the first signal, so what a handler starts is left to finish. */
size_t proctrack_signal(int signal_number)
{
    struct process_list process_list = take_process_list();
    pid_t self = getpid();
    size_t count = 0;
    for (size_t i = 0; i < process_list.count; i++)
        if (descends_from(&process_list, &process_list.processes[i], self)) {
            signal_process(&process_list.processes[i], signal_number);
            count++;
        }
    free(process_list.processes);
    return count;
}

void proctrack_freeze(void)
{
    size_t before = 0;
    for (int round = 0; round < FREEZE_ROUNDS_MAX; round++) {
        size_t count = proctrack_signal(SIGSTOP);
        if (count == before)
            return;
        before = count;
    }
}

static uint64_t memory_kb_of(const struct process *process)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/%d/smaps_rollup", process->pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    uint64_t memory_kb = 0;
    while (!memory_kb && fgets(line, sizeof line, file))
        if (strncmp(line, "Pss:", strlen("Pss:")) == 0)
            memory_kb = strtoull(line + strlen("Pss:"), NULL, 10);
    fclose(file);
    return memory_kb;
}

uint64_t proctrack_memory_kb(void)
{
    struct process_list process_list = take_process_list();
    pid_t self = getpid();
    uint64_t memory_kb = 0;
    for (size_t i = 0; i < process_list.count; i++)
        if (descends_from(&process_list, &process_list.processes[i], self))
            memory_kb += memory_kb_of(&process_list.processes[i]);
    free(process_list.processes);
    return memory_kb;
}
