/* `waka logs`: a job's output, from the file that it is written to, here or on its node. */
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/native/tasks/stream.h"
#include "proto/base/idioms.h"

enum {
    FOLLOW_PAUSE_MS = 250,
    PIECE_BYTES = 64 << 10,
};

struct log {
    uint64_t id;
    bool errors;
    off_t printed_bytes;
};

static bool is_error_file(const Waka__Job *job, bool errors)
{
    Waka__Launch__Join join = job->spec->launch->join;
    return join == WAKA__LAUNCH__JOIN__JOIN_NONE ? errors
                                                 : join == WAKA__LAUNCH__JOIN__JOIN_INTO_ERROR;
}

static bool print_from_node(struct cli *cli, const Waka__Job *job, struct log *log, GError **error)
{
    g_autoptr(Stream) stream =
        stream_open(cli, job->id, job->status->shares[0]->node,
                    is_error_file(job, log->errors) ? REACH(ERRORS) : REACH(OUTPUT), error);
    if (!stream)
        return false;
    stream_printf(stream, PACKET_READ_OUTPUT, "%jd", (intmax_t)log->printed_bytes);
    bool whole = streams_follow(cli, &stream, 1, NO_FEED, error);
    log->printed_bytes += (off_t)stream->output_bytes;
    return whole;
}

static char *path_of(struct cli *cli, const Waka__Job *job, bool errors)
{
    errors = is_error_file(job, errors);
    const char *node = job->status->n_shares ? job->status->shares[0]->node : NULL;
    struct job_stream stream =
        job_stream_on(cli->arena, job->id, job->spec, errors ? 'e' : 'o', node);
    const struct passwd *owner = g_path_is_absolute(stream.path) ? NULL : getpwnam(job->spec->user);
    g_autofree char *path = g_build_filename(owner ? owner->pw_dir : "", stream.path, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ? g_build_filename(path, stream.name, NULL)
                                                 : g_strconcat(path, stream.suffix, NULL);
}

/* Another user's bytes reach a terminal only as text. A file that is missing may be yet to come. */
static bool print_more(struct cli *cli, const Waka__Job *job, struct log *log, bool may_be_missing,
                       GError **error)
{
    g_autofree char *path = path_of(cli, job, log->errors);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0 && errno == ENOENT && job->status->n_shares &&
        g_str_equal(cli->user, job->spec->user)) {
        if (print_from_node(cli, job, log, may_be_missing ? NULL : error) || may_be_missing)
            return true;
        return fail_within(error, "cannot read %s from this host, nor on its ", path);
    }
    if (file < 0)
        return (may_be_missing && errno == ENOENT) ||
               fail_errno(error, "cannot read %s from this host", path);
    struct stat status;
    bool is_file = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    g_autofree char *piece = g_malloc(PIECE_BYTES);
    for (ssize_t size; is_file && (size = pread(file, piece, PIECE_BYTES, log->printed_bytes)) > 0;
         log->printed_bytes += size) {
        if (cli->columns && !g_str_equal(cli->user, job->spec->user))
            cli_print(cli, "%.*s", (int)size, piece);
        else
            fwrite(piece, 1, size, cli->out);
    }
    close(file);
    fflush(cli->out);
    return is_file || fail(error, INVALID, "the output went to %s, which is not a file", path);
}

static bool check_readable(const Waka__Job *job, bool follow, GError **error)
{
    if (!job->spec->launch)
        return fail(error, DENIED, "finding another user's output needs ADMIN3");
    if (job->spec->launch->interactive)
        return fail(error, INVALID, "job %s is interactive, and has no output files",
                    job_label(job->id).text);
    if (job->spec->array)
        return fail(
            error, INVALID, "job %s is an array; name one of its members, such as %s",
            job_label(job->id).text,
            job_label(job_member_id(job->id, array_index_at(job->spec->array,
                                                            *job->spec->array->places->bounds)))
                .text);
    return job->status->attempt || (follow && !job_has_ended(job->status)) ||
           fail(error, WRONG_STATE, "job %s %s", job_label(job->id).text,
                job_has_ended(job->status) ? "never started" : "has not started; -f waits for it");
}

/* With an arena of its own, because a job may be followed for weeks. */
static bool look_once(struct cli *world, struct log *log, bool follow, bool *ended, GError **error)
{
    cli_scoped(cli, world);
    const Waka__Job *job = select_fetch_job(cli, log->id, error);
    if (!job || !check_readable(job, follow, error))
        return false;
    *ended = job_has_ended(job->status);
    return !job->status->attempt || print_more(cli, job, log, follow && !*ended, error);
}

bool run_logs(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct log log = {.errors = option_given(arguments, "errors")};
    bool follow = option_given(arguments, "follow"), ended = false;
    if (!parse_job_id(arguments->operands[0], &log.id, error))
        return false;
    if (!cli->sleep)
        return fail(error, UNSUPPORTED, "jobs write no output here");
    while (look_once(cli, &log, follow, &ended, error)) {
        if (ended || !follow)
            return true;
        cli->sleep(cli->data, FOLLOW_PAUSE_MS);
    }
    return false;
}
