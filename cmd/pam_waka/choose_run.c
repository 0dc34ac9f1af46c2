#include "cmd/pam_waka/choose_run.h"

#include <dirent.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/waka-supervisor/cgroup_files.h"

/* A run, with what ranks it. */
struct run_candidate {
    struct chosen_run run;
    bool has_origin;
    struct timespec began;
};

void chosen_run_release(struct chosen_run *run)
{
    if (*run->name)
        run_spec_release(&run->record);
    *run->name = '\0';
}

/* It only chooses among the user's own jobs, so a false name gains nothing. */
static void name_origin(const char *origin, char name[NI_MAXHOST])
{
    snprintf(name, NI_MAXHOST, "%s", origin ?: "");
    struct addrinfo *found;
    if (!origin || getaddrinfo(origin, NULL, &(struct addrinfo){AI_NUMERICHOST}, &found) != 0)
        return;
    getnameinfo(found->ai_addr, found->ai_addrlen, name, NI_MAXHOST, NULL, 0, 0);
    freeaddrinfo(found);
}

/* `nodes` has a name on each line. Domains are not compared. */
static bool lists_node(const char *nodes, const char *name)
{
    size_t length = strcspn(name, ".");
    for (const char *line = nodes; *line; line += *line == '\n') {
        if (strcspn(line, ".\n") == length && strncasecmp(line, name, length) == 0)
            return true;
        line = strchrnul(line, '\n');
    }
    return false;
}

/* A record outlasts a supervisor that was killed, or a restart of the node. */
static bool is_supervised(int spool_fd, const char *run_name)
{
    char name[NAME_MAX + sizeof CONTROL_SUFFIX];
    snprintf(name, sizeof name, "%s" CONTROL_SUFFIX, run_name);
    int fd = openat(spool_fd, name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

/* A session would freeze as it entered such a run, which is suspended or cut off. */
static bool is_frozen(const struct chosen_run *run)
{
    const char *parent = field_text(&run->record, FIELD_CGROUP);
    char cgroup[PATH_MAX];
    snprintf(cgroup, sizeof cgroup, "%s/%s", parent, run->name);
    return *parent && cgroup_number(cgroup, "cgroup.freeze", "");
}

/* Only root's own records count, since this process will go where they say. */
static bool read_record(int spool_fd, const char *file_name, struct run_candidate *candidate)
{
    const char *suffix = strrchr(file_name, '.');
    if (!suffix || suffix == file_name || strcmp(suffix, SSH_SUFFIX) != 0)
        return false;
    int fd = openat(spool_fd, file_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat file;
    bool is_read =
        fstat(fd, &file) == 0 && file.st_uid == 0 && run_spec_read(&candidate->run.record, fd);
    close(fd);
    if (!is_read)
        return false;
    snprintf(candidate->run.name, sizeof candidate->run.name, "%.*s", (int)(suffix - file_name),
             file_name);
    candidate->began = file.st_mtim;
    return true;
}

static bool ranks_above(const struct run_candidate *one, const struct run_candidate *other)
{
    if (one->has_origin != other->has_origin)
        return one->has_origin;
    if (one->began.tv_sec != other->began.tv_sec)
        return one->began.tv_sec > other->began.tv_sec;
    return one->began.tv_nsec > other->began.tv_nsec;
}

/* Releases the one that loses. */
static void keep_better(struct run_candidate *best, struct run_candidate *other)
{
    if (*best->run.name && !ranks_above(other, best)) {
        chosen_run_release(&other->run);
        return;
    }
    chosen_run_release(&best->run);
    *best = *other;
}

bool choose_run(const char *spool, const char *user, const char *origin, struct chosen_run *run)
{
    DIR *folder = opendir(spool);
    if (!folder)
        return false;
    char origin_name[NI_MAXHOST];
    name_origin(origin, origin_name);
    struct run_candidate best = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct run_candidate found;
        if (!read_record(dirfd(folder), entry->d_name, &found))
            continue;
        const struct run_spec *record = &found.run.record;
        found.has_origin = lists_node(field_text(record, FIELD_NODES), origin_name);
        if (strcmp(field_text(record, FIELD_USER), user) == 0 &&
            is_supervised(dirfd(folder), found.run.name) && !is_frozen(&found.run))
            keep_better(&best, &found);
        else
            chosen_run_release(&found.run);
    }
    closedir(folder);
    *run = best.run;
    return true;
}
