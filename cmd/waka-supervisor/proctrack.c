#include "cmd/waka-supervisor/proctrack.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/times.h>
#include <unistd.h>

#include "cmd/waka-supervisor/cgroup_files.h"

enum {
    STAT_PARENT_COLUMN = 4,      /* See proc(5). */
    STAT_FIRST_TIME_COLUMN = 14, /* Its own times, and those of the children that it has reaped. */
    STAT_LAST_TIME_COLUMN = 17,
    STAT_START_COLUMN = 22,
    FREEZE_ROUNDS_MAX = 16,
};

struct process {
    pid_t pid;
    pid_t parent;
    unsigned long long cpu_ticks;
    unsigned long long start_ticks; /* Tells it from a later process with the same pid. */
    bool is_in_cgroup;
};

struct process_list {
    struct process *processes;
    size_t count;
};

/* The run's; or NULL. A supervisor has one run. */
static const char *cgroup;
static bool kernel_counts_memory;
static uint64_t cache_peak_kb; /* The most that this process has measured. */

void proctrack_use_cgroup(const char *path)
{
    cgroup = path;
    FILE *file = cgroup_open(cgroup, "memory.current");
    kernel_counts_memory = file;
    if (file)
        fclose(file);
}

bool proctrack_kernel_counts_memory(void)
{
    return kernel_counts_memory;
}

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
        if (column >= STAT_FIRST_TIME_COLUMN && column <= STAT_LAST_TIME_COLUMN)
            process->cpu_ticks += strtoull(at, NULL, 10);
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

static struct process *find_process(const struct process_list *list, pid_t pid)
{
    return list->count ? bsearch(&(struct process){.pid = pid}, list->processes, list->count,
                                 sizeof *list->processes, compare_pids)
                       : NULL;
}

static void mark_members(const char *step, void *list)
{
    FILE *file = cgroup_open(step, "cgroup.procs");
    if (!file)
        return;
    for (char line[32]; fgets(line, sizeof line, file);) {
        struct process *process = find_process(list, (pid_t)strtol(line, NULL, 10));
        if (process)
            process->is_in_cgroup = true;
    }
    fclose(file);
}

static bool descends_from(const struct process_list *list, const struct process *process,
                          pid_t root)
{
    /* The list is not of one instant, so a reused pid could make a circle. */
    for (size_t depth = 0; process && depth < list->count; depth++) {
        if (process->parent == root)
            return true;
        process = find_process(list, process->parent);
    }
    return false;
}

static struct process_list list_run_processes(void)
{
    struct process_list all = take_process_list(), own = {0};
    if (cgroup)
        cgroup_each_child(cgroup, mark_members, &all);
    pid_t self = getpid();
    for (size_t i = 0; i < all.count; i++)
        if (all.processes[i].is_in_cgroup || descends_from(&all, &all.processes[i], self))
            process_list_add(&own, all.processes[i]);
    free(all.processes);
    return own;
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

/* The list is complete before the first signal, so what a handler starts is left to finish. */
size_t proctrack_signal(int signal_number)
{
    if (cgroup && signal_number == SIGKILL)
        cgroup_write(cgroup, "cgroup.kill", "1");
    struct process_list list = list_run_processes();
    for (size_t i = 0; i < list.count; i++)
        signal_process(&list.processes[i], signal_number);
    free(list.processes);
    return list.count;
}

void proctrack_each_thread(void (*visit)(pid_t thread))
{
    struct process_list list = list_run_processes();
    for (size_t i = 0; i < list.count; i++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/%d/task", list.processes[i].pid);
        DIR *threads = opendir(path);
        if (!threads)
            continue;
        for (const struct dirent *entry; (entry = readdir(threads));)
            if (*entry->d_name != '.')
                visit((pid_t)strtol(entry->d_name, NULL, 10));
        closedir(threads);
    }
    free(list.processes);
}

void proctrack_freeze(void)
{
    if (cgroup && cgroup_write(cgroup, "cgroup.freeze", "1"))
        return;
    size_t before = 0;
    for (int round = 0; round < FREEZE_ROUNDS_MAX; round++) {
        size_t count = proctrack_signal(SIGSTOP);
        if (count == before)
            return;
        before = count;
    }
}

void proctrack_thaw(void)
{
    if (cgroup)
        cgroup_write(cgroup, "cgroup.freeze", "0");
    proctrack_signal(SIGCONT);
}

bool proctrack_cgroup_is_populated(void)
{
    return cgroup && cgroup_number(cgroup, "cgroup.events", "populated");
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

uint64_t proctrack_cpu_ms(void)
{
    if (cgroup)
        return cgroup_number(cgroup, "cpu.stat", "usage_usec") / 1000;
    struct tms own = {0};
    times(&own);
    uint64_t ticks = own.tms_cutime + own.tms_cstime;
    struct process_list list = list_run_processes();
    for (size_t i = 0; i < list.count; i++)
        ticks += list.processes[i].cpu_ticks;
    free(list.processes);
    return ticks * 1000 / sysconf(_SC_CLK_TCK);
}

/* Cached files, and their names and inodes. The contents of those in tmpfs are none of these. */
static uint64_t measure_cache_kb(void)
{
    uint64_t bytes = cgroup_number(cgroup, "memory.stat", "active_file") +
                     cgroup_number(cgroup, "memory.stat", "inactive_file") +
                     cgroup_number(cgroup, "memory.stat", "slab_reclaimable");
    cache_peak_kb = MAX(cache_peak_kb, bytes >> 10);
    return bytes >> 10;
}

/* The kernel's peak includes cached files, even those that the job has deleted since. */
uint64_t proctrack_memory_peak_kb(void)
{
    if (!kernel_counts_memory)
        return 0;
    measure_cache_kb();
    uint64_t peak_kb = cgroup_number(cgroup, "memory.peak", "") >> 10;
    return peak_kb - MIN(cache_peak_kb, peak_kb);
}

uint64_t proctrack_memory_kb(void)
{
    if (kernel_counts_memory) {
        uint64_t all_kb = cgroup_number(cgroup, "memory.current", "") >> 10;
        uint64_t cache_kb = measure_cache_kb();
        return all_kb - MIN(cache_kb, all_kb);
    }
    struct process_list list = list_run_processes();
    uint64_t memory_kb = 0;
    for (size_t i = 0; i < list.count; i++)
        memory_kb += memory_kb_of(&list.processes[i]);
    free(list.processes);
    return memory_kb;
}

/* `oom` counts only the times that the run met its own limit. */
enum oom_kill proctrack_oom_kill(void)
{
    if (!kernel_counts_memory || !cgroup_number(cgroup, "memory.events", "oom_kill"))
        return OOM_NONE;
    return cgroup_number(cgroup, "memory.events", "oom") ? OOM_AT_OWN_LIMIT : OOM_NODE_RAN_OUT;
}
