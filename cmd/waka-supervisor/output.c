#include "cmd/waka-supervisor/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/waka-supervisor/program.h"
#include "cmd/waka-supervisor/stream.h"
#include "proto/base/exit_status.h"

enum {
    TEXT_BYTES_MAX = 16384 /* Well over any path that can be opened. */
};

struct names {
    const char *path, *name, *suffix, *folder;
};

static struct names names_of(const struct run_spec *spec, enum output output)
{
    bool errors = output == OUTPUT_ERRORS;
    return (struct names){
        field_text(spec, errors ? FIELD_ERROR_PATH : FIELD_OUTPUT_PATH),
        field_text(spec, errors ? FIELD_ERROR_NAME : FIELD_OUTPUT_NAME),
        field_text(spec, errors ? FIELD_ERROR_SUFFIX : FIELD_OUTPUT_SUFFIX),
        field_text(spec, errors ? FIELD_ERROR_FOLDER : FIELD_OUTPUT_FOLDER),
    };
}

__attribute__((format(printf, 2, 3))) static char *print(char *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, TEXT_BYTES_MAX, format, arguments);
    va_end(arguments);
    return buffer;
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? S_ISDIR(status.st_mode) : path[strlen(path) - 1] == '/';
}

static char *chosen_path(char *buffer, struct names names, const char *home)
{
    char path[TEXT_BYTES_MAX];
    print(path, "%s%s%s", *names.path == '/' ? "" : home, *names.path == '/' ? "" : "/",
          names.path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    return is_directory(path) ? print(buffer, "%s%s%s", path, slash, names.name)
                              : print(buffer, "%s%s", path, names.suffix);
}

static char *kept_path(char *buffer, const struct run_spec *spec, struct names names)
{
    return print(buffer, "%s/%s", field_text(spec, FIELD_KEPT_PATH), names.name);
}

static void path_to_write(char *path, const struct run_spec *spec, struct names names,
                          const char *home)
{
    char directory[TEXT_BYTES_MAX];
    chosen_path(path, names, home);
    if (*field_text(spec, FIELD_DELIVER) &&
        access(dirname(print(directory, "%s", path)), F_OK) != 0 && errno == ENOENT)
        kept_path(path, spec, names);
}

static void path_written(char *path, const struct run_spec *spec, struct names names,
                         const char *home)
{
    if (access(kept_path(path, spec, names), F_OK) != 0)
        chosen_path(path, names, home);
}

/* Jobs that write to one file tell each other so by locking a byte far beyond its end. The lock
 * lasts while any process has the stream open. Returns 0 or the error. */
static int lock_use(int fd, int command, short type)
{
    struct flock lock = {.l_type = type, .l_start = INT64_C(1) << 62, .l_len = 1};
    return fcntl(fd, command, &lock) == 0 ? 0 : errno;
}

/* Where the file system has no locks, every job takes itself for the only one. */
static bool is_only_writer(int fd)
{
    int error = lock_use(fd, F_OFD_SETLK, F_WRLCK);
    return error != EAGAIN && error != EACCES;
}

/* A file of another user's keeps its permissions, as only they can change them. */
static bool replace(int fd, const struct stat *status, mode_t mask)
{
    if (status->st_mode & mask)
        fchmod(fd, status->st_mode & ~mask & ALLPERMS);
    return ftruncate(fd, 0) == 0;
}

/* A shared lock needs a descriptor that can read. A default name has the job's id in it. */
static bool needs_lock(const char *path, struct names names)
{
    struct stat status;
    return strcmp(strrchr(path, '/') + 1, names.name) != 0 &&
           (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && access(path, R_OK) == 0));
}

/* They are named after the run, so no client could have made them. The folder that holds them is
 * never made here, as that could hide a missing mount. */
static void make_folders(struct names names)
{
    char path[TEXT_BYTES_MAX];
    print(path, "%s", names.path);
    size_t fixed = strlen(names.folder);
    if (!fixed || fixed >= strlen(path))
        return;
    for (char *slash = path + fixed; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
    }
}

int output_open(const struct run_spec *spec, enum output output, const char *home, mode_t mask)
{
    struct names names = names_of(spec, output);
    char path[TEXT_BYTES_MAX];
    umask(mask);
    make_folders(names);
    path_to_write(path, spec, names, home);
    bool locks = needs_lock(path, names);
    int fd =
        open(path, (locks ? O_RDWR : O_WRONLY) | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0666);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    bool replaces = S_ISREG(status.st_mode) && !*field_text(spec, FIELD_APPEND);
    if (replaces && (!locks || is_only_writer(fd)) && !replace(fd, &status, mask))
        return -1;
    if (locks)
        lock_use(fd, F_OFD_SETLKW, F_RDLCK); /* Waits while another job empties the file. */
    return fd;
}

static bool ends_in_mid_line(int fd, const struct stat *status)
{
    char last;
    return status->st_size && pread(fd, &last, 1, status->st_size - 1) == 1 && last != '\n';
}

/* Slurm's clients look for these words. */
static void add_slurms_line(int fd, const char *run, int exit_status)
{
    char date[sizeof "2030-01-31T09:00:00"];
    strftime(date, sizeof date, "%FT%T", localtime(&(time_t){time(NULL)}));
    dprintf(fd, "waka: *** %s CANCELLED AT %s%s ***\n", run, date,
            exit_status == RUN_OVER_WALLTIME ? " DUE TO TIME LIMIT"
            : exit_status == RUN_OVER_MEMORY ? ": it exceeded its memory limit"
                                             : "");
}

void output_add_reason(const struct run_spec *spec, const char *home, const char *reason,
                       int exit_status)
{
    bool is_joined = !*field_text(spec, FIELD_ERROR_PATH);
    char path[TEXT_BYTES_MAX];
    path_written(path, spec, names_of(spec, is_joined ? OUTPUT_STANDARD : OUTPUT_ERRORS), home);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = open(path, O_RDWR | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return;
    if (ends_in_mid_line(fd, &status))
        dprintf(fd, "\n");
    if (*field_text(spec, FIELD_SLURM_RUN))
        add_slurms_line(fd, field_text(spec, FIELD_SLURM_RUN), exit_status);
    dprintf(fd, "waka: job %s ended: %s\n", field_text(spec, FIELD_JOB_ID), reason);
    close(fd);
}

static bool deliver(const struct run_spec *spec, enum output output)
{
    struct names names = names_of(spec, output);
    char kept[TEXT_BYTES_MAX], target[TEXT_BYTES_MAX];
    if (!*names.path || access(kept_path(kept, spec, names), F_OK) != 0)
        return true;
    bool names_directory = names.path[strlen(names.path) - 1] == '/';
    print(target, "%s:%s%s", field_text(spec, FIELD_SUBMIT_HOST), names.path,
          names_directory ? names.name : names.suffix);
    const char *words[] = {field_text(spec, FIELD_DELIVER), kept, target, NULL};
    return program_run(words) == 0 && unlink(kept) == 0;
}

bool output_deliver(const struct run_spec *spec)
{
    bool delivered = deliver(spec, OUTPUT_STANDARD);
    return deliver(spec, OUTPUT_ERRORS) && delivered;
}

void output_serve(const struct run_spec *spec, const char *home)
{
    static struct packet request;
    stream_send(PACKET_READY, "", 0);
    stream_receive(&request);

    char path[TEXT_BYTES_MAX];
    path_written(path, spec, names_of(spec, OUTPUT_STANDARD), home);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        lseek(fd, strtoll(request.data, NULL, 10), SEEK_SET) < 0)
        stream_fail(strerror(errno));
    if (!S_ISREG(status.st_mode))
        stream_fail("it is not a file");
    while (stream_forward(fd, PACKET_OUTPUT))
        continue;
    stream_exit(EXIT_SUCCESS);
}
