/* The site's prologue and epilogue, which get the arguments and variables that Torque gives them.
 * What they print is added to a log in the spool, and if they fail its end goes into the note. */
#include <ctype.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cmd/waka-supervisor/program.h"
#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

#define TEXT(name) field_text(run->spec, FIELD_##name)

/* In the spool, which is the supervisor's working directory. */
#define LOG_NAME "hook-log"
#define OLD_LOG_NAME "hook-log-old"
#define PASSED_NAME "prologue-passed" /* A link, whose text says which prologue last passed. */

enum {
    VARIABLES_MAX = 32,
    WORDS_MAX = 32,
    OUTPUT_BYTES_MAX = 16 << 10, /* Of each run of a hook, the last are kept. */
    LOG_BYTES_MAX = 4 << 20,
    NOTE_BYTES_MAX = 300,
};

/* How a hook ended, in words, and the end of its output. */
struct hook_end {
    char text[NOTE_BYTES_MAX + 64];
};

static void add_to_log(const struct run_context *run, const char *hook, int status,
                       const char *output)
{
    struct stat log;
    if (stat(LOG_NAME, &log) == 0 && log.st_size > LOG_BYTES_MAX)
        rename(LOG_NAME, OLD_LOG_NAME);
    char date[32], entry[OUTPUT_BYTES_MAX + 512];
    strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){time(NULL)}));
    snprintf(entry, sizeof entry, "== %s job %s: the %s ended with status %d\n%s\n", date,
             TEXT(JOB_ID), hook, status, output);
    /* One write, so that the entries of jobs do not mix. */
    int fd = open(LOG_NAME, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && write(fd, entry, strlen(entry)) < 0)
        perror(LOG_NAME);
    if (fd >= 0)
        close(fd);
}

/* Returns the length of the text, which has no space at its end. */
static size_t read_last(int fd, char *text, off_t size)
{
    off_t end = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, text, size - 1, MAX(end - (size - 1), 0));
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[MAX(length, 0)] = '\0';
    return strlen(text);
}

static int run_with_variables(const struct run_context *run, const char *const *words,
                              int output_fd)
{
    char temporary[PATH_MAX + sizeof "TMPDIR="];
    snprintf(temporary, sizeof temporary, "TMPDIR=%s", run->temporary);
    const char *environment[VARIABLES_MAX + 1] = {PROGRAM_PATH_VARIABLE, temporary};
    size_t count = 2;
    char user_id[sizeof "SLURM_JOB_UID=4294967295"];
    const struct passwd *owner = *TEXT(SLURM_RUN) ? getpwnam(TEXT(USER)) : NULL;
    if (owner) {
        snprintf(user_id, sizeof user_id, "SLURM_JOB_UID=%u", owner->pw_uid);
        environment[count++] = user_id;
    }
    struct value entries = run->spec->fields[FIELD_HOOK_ENVIRONMENT];
    for (char *entry = entries.text; entry < entries.text + entries.size && count < VARIABLES_MAX;
         entry += strlen(entry) + 1)
        environment[count++] = entry;
    return program_run_with(words, environment, output_fd);
}

/* The output goes to a file, since a pipe would break under a daemon that the hook has started. */
static int run_hook(const struct run_context *run, const char *hook, enum field field,
                    const char *const *arguments, struct hook_end *end)
{
    const char *words[WORDS_MAX + 1] = {0};
    size_t count = 0;
    struct value command = run->spec->fields[field];
    for (char *word = command.text; word < command.text + command.size && count < WORDS_MAX;
         word += strlen(word) + 1)
        words[count++] = word;
    if (!count)
        return 0;
    while (*arguments && count < WORDS_MAX)
        words[count++] = *arguments++;
    FILE *file = tmpfile();
    int status = run_with_variables(run, words, file ? fileno(file) : -1);
    char output[OUTPUT_BYTES_MAX] = "";
    size_t length = file ? read_last(fileno(file), output, sizeof output) : 0;
    if (file)
        fclose(file);
    if (status || length)
        add_to_log(run, hook, status, output);
    snprintf(end->text, sizeof end->text, "the %s ended with status %d%s%.*s", hook, status,
             length ? ": " : "", NOTE_BYTES_MAX, output + length - MIN(length, NOTE_BYTES_MAX));
    return status;
}

/* Changes whenever the prologue's file or its arguments do. */
static void describe_prologue(const struct run_context *run, char text[PATH_MAX])
{
    struct value command = run->spec->fields[FIELD_PROLOGUE];
    struct stat file = {0};
    stat(command.text, &file);
    size_t length =
        snprintf(text, PATH_MAX, "%lld.%ld", (long long)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    for (char *word = command.text; word < command.text + command.size && length < PATH_MAX;
         word += strlen(word) + 1)
        length += snprintf(text + length, PATH_MAX - length, " %s", word);
}

/* A mistake in the configuration's prologue is on every node at once, and would look like a fault
 * of every job. So it may refuse a job for good only once it has let one through on this node. */
static bool may_refuse(const struct run_context *run, bool has_passed)
{
    if (!*TEXT(PROLOGUE_IS_SHARED))
        return true;
    char present[PATH_MAX], proven[PATH_MAX] = "";
    describe_prologue(run, present);
    if (readlink(PASSED_NAME, proven, sizeof proven - 1) > 0 && strcmp(present, proven) == 0)
        return true;
    if (!has_passed)
        return false;
    unlink(PASSED_NAME);
    return symlink(present, PASSED_NAME) == 0;
}

/* As under Torque, status 1 refuses the job and any other has it tried again later. */
static bool run_prologue(const struct run_context *run, struct owner_ids owner,
                         struct result *result)
{
    const char *words[] = {TEXT(JOB_ID),    TEXT(USER),  TEXT(GROUP),   TEXT(JOB_NAME),
                           TEXT(RESOURCES), TEXT(QUEUE), TEXT(ACCOUNT), NULL};
    struct hook_end end;
    int status = run_hook(run, "prologue", FIELD_PROLOGUE, words, &end);
    bool is_refusal = may_refuse(run, status == 0) && status == 1;
    return !status ||
           result_fail(result, is_refusal ? RUN_NOT_STARTED : RUN_RETRY_START, "%s", end.text);
}

static void run_epilogue(const struct run_context *run, struct result *result)
{
    unsigned long cpu_s = result->cpu_ms / 1000, wall_s = result->wall_ms / 1000;
    char used[128], exit_status[16];
    snprintf(used, sizeof used, "cput=%02lu:%02lu:%02lu,mem=%lukb,walltime=%02lu:%02lu:%02lu",
             cpu_s / 3600, cpu_s / 60 % 60, cpu_s % 60, (unsigned long)result->memory_peak_kb,
             wall_s / 3600, wall_s / 60 % 60, wall_s % 60);
    snprintf(exit_status, sizeof exit_status, "%d", result->exit_status);
    const char *words[] = {TEXT(JOB_ID),  TEXT(USER),      TEXT(GROUP), TEXT(JOB_NAME),
                           "0",           TEXT(RESOURCES), used,        TEXT(QUEUE),
                           TEXT(ACCOUNT), exit_status,     NULL};
    struct hook_end end;
    if (run_hook(run, "epilogue", FIELD_EPILOGUE, words, &end) == 0)
        return;
    if (!*result->node_fault)
        snprintf(result->node_fault, sizeof result->node_fault, "after job %.100s, %s",
                 TEXT(JOB_ID), end.text);
    if (!*result->note)
        result_set(result, result->exit_status, "%s", end.text);
}

const struct stage hooks_stage = {.prepare = run_prologue, .finish = run_epilogue};
