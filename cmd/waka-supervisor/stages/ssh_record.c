/* Leaves a file in the spool, while the run takes ssh sessions, from which the PAM module learns
 * whose run it is and how to enter it. It has fields as the run's description does, but none that
 * the owner's environment could use against root. If it outlasts the supervisor, the agent finds in
 * it what to remove. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cmd/waka-supervisor/stages/stage.h"
#include "proto/base/exit_status.h"

struct record_name {
    char text[NAME_MAX];
};

static struct record_name name_of(const struct run_context *run)
{
    struct record_name name;
    snprintf(name.text, sizeof name.text, "%s" SSH_SUFFIX, run->name);
    return name;
}

static void put_field(FILE *file, enum field field, const char *text, size_t size)
{
    fwrite(&(struct field_header){field, size}, sizeof(struct field_header), 1, file);
    fwrite(text, size + 1, 1, file);
}

/* The user comes last, so that a record that is still being written is nobody's. */
static bool write_record(const struct run_context *run, struct owner_ids owner,
                         struct result *result)
{
    static const enum field copied[] = {FIELD_NODES, FIELD_PROCESSORS, FIELD_MEMORY_MB,
                                        FIELD_CGROUP, FIELD_USER};
    int fd = open(name_of(run).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (file) {
        put_field(file, FIELD_TEMPORARY, run->temporary, strlen(run->temporary));
        put_field(file, FIELD_PRIVATE_STORAGE, run->private_storage, strlen(run->private_storage));
        put_field(file, FIELD_NAMESPACE, run->namespace, strlen(run->namespace));
        struct value environment = run->spec->fields[FIELD_SSH_ENVIRONMENT];
        put_field(file, FIELD_HOOK_ENVIRONMENT, environment.text, environment.size);
        for (size_t i = 0; i < sizeof copied / sizeof *copied; i++)
            put_field(file, copied[i], field_text(run->spec, copied[i]),
                      run->spec->fields[copied[i]].size);
    }
    return (file && fclose(file) == 0) ||
           result_fail(result, RUN_RETRY_START, "cannot write %s: %m", name_of(run).text);
}

static void rewrite_record(const struct run_context *run)
{
    if (unlink(name_of(run).text) == 0)
        write_record(run, (struct owner_ids){0}, &(struct result){0});
}

/* Of two fields of one kind, the later counts. */
void ssh_record_close(const struct run_context *run)
{
    int fd = open(name_of(run).text, O_WRONLY | O_APPEND | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "a");
    if (!file)
        return;
    put_field(file, FIELD_USER, "", 0);
    fclose(file);
}

static void remove_record(const struct run_context *run, struct result *result)
{
    unlink(name_of(run).text);
}

const struct stage ssh_record_stage = {
    .prepare = write_record, .move = rewrite_record, .finish = remove_record};
