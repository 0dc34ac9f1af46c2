#include "cmd/lib/sim/trace.h"

#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

#include "proto/base/compare.h"
#include "proto/base/idioms.h"

/* Numbered as in the format's description. */
enum swf_field {
    FIELD_ID = 1,
    FIELD_SUBMIT = 2,
    FIELD_RUN = 4,
    FIELD_PROCS_GIVEN = 5,
    FIELD_PROCS_ASKED = 8,
    FIELD_ESTIMATE = 9,
    FIELD_USER = 12,
    FIELD_GROUP = 13,
    FIELD_QUEUE = 15,
    FIELDS = 18
};

#define NUMBER_MAX 4e9
/* For a header that does not say: Monday, 3 January 2000. */
#define USUAL_ZERO_S 946857600

static bool gunzip(const char *name, GBytes *bytes, GString *text, GError **error)
{
    z_stream stream = {.next_in = g_bytes_get_data(bytes, NULL),
                       .avail_in = g_bytes_get_size(bytes)};
    int status = inflateInit2(&stream, 16 + MAX_WBITS);
    while (status == Z_OK && text->len <= TRACE_BYTES_MAX) {
        Bytef buffer[1 << 16];
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_append_len(text, (char *)buffer, sizeof buffer - stream.avail_out);
        if (status == Z_STREAM_END && stream.avail_in > 0)
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    if (text->len > TRACE_BYTES_MAX)
        return fail(error, INVALID, "%s: unpacks to more than %u MiB", name, TRACE_BYTES_MAX >> 20);
    return status == Z_STREAM_END ||
           fail(error, INVALID, "%s: the gzip data is damaged or cut short", name);
}

/* Leaves `value` alone unless the line is `KEY: N`, with N in range. */
static void read_header(const char *line, const char *key, int64_t max, int64_t *value)
{
    line += strspn(line, "; \t");
    if (g_ascii_strncasecmp(line, key, strlen(key)) != 0)
        return;
    line += strlen(key);
    int64_t number = g_ascii_strtoll(line + strspn(line, ": \t"), NULL, 10);
    if (number > 0 && number <= max)
        *value = number;
}

/* Some logs give fractions of a second, and fields that are not used here may be huge. */
static bool read_fields(const char *line, double fields[FIELDS + 1], GError **error)
{
    unsigned count = 0;
    for (char *end; *line && *line != ';'; line = end + strspn(end, " \t")) {
        double number = g_ascii_strtod(line, &end);
        if (end == line || !strchr(" \t;", *end) || !isfinite(number))
            return fail(error, INVALID, "field %u is not a number", count + 1);
        if (++count <= FIELDS)
            fields[count] = number;
    }
    return count == FIELDS ||
           fail(error, INVALID, "a job has %d numbers, and this line has %u", FIELDS, count);
}

static int64_t whole(double number)
{
    return llround(CLAMP(number, -1, NUMBER_MAX));
}

static bool read_job(struct trace *trace, const char *line, GError **error)
{
    double fields[FIELDS + 1];
    if (!read_fields(line, fields, error))
        return false;
    if (fields[FIELD_ID] > NUMBER_MAX || fields[FIELD_SUBMIT] > NUMBER_MAX)
        return fail(error, INVALID, "the id or the time of submission is above %.0f", NUMBER_MAX);

    struct trace_job job = {
        .id = whole(fields[FIELD_ID]),
        .submit_s = whole(fields[FIELD_SUBMIT]),
        .run_s = whole(fields[FIELD_RUN]),
        .estimate_s = whole(fields[FIELD_ESTIMATE]),
        .procs =
            whole(fields[fields[FIELD_PROCS_ASKED] > 0 ? FIELD_PROCS_ASKED : FIELD_PROCS_GIVEN]),
        .user = whole(fields[FIELD_USER]),
        .group = whole(fields[FIELD_GROUP]),
        .queue = whole(fields[FIELD_QUEUE]),
    };
    g_array_append_val(trace->jobs, job);
    return true;
}

static bool read_lines(struct trace *trace, const char *name, GString *text, GError **error)
{
    if (strlen(text->str) != text->len)
        return fail(error, INVALID, "%s: is neither plain text, in ASCII or UTF-8, nor gzip", name);

    char *next = text->str + (g_str_has_prefix(text->str, "\xef\xbb\xbf") ? 3 : 0);
    for (unsigned number = 1; *next; number++) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        next = end + (end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line += strspn(line, " \t");
        if (*line == ';') {
            read_header(line, "MaxProcs", TRACE_PROCS_MAX, &trace->procs);
            read_header(line, "UnixStartTime", NUMBER_MAX, &trace->zero_s);
        } else if (*line && !read_job(trace, line, error)) {
            return fail_within(error, "%s:%u: ", name, number);
        }
    }
    return true;
}

/* SKIP_REASONS for a job that can be replayed. */
static enum skip_reason reason_to_skip(const struct trace_job *job, int64_t procs)
{
    return job->submit_s < 0      ? SKIP_NO_SUBMIT_TIME
           : job->run_s <= 0      ? SKIP_NEVER_RAN
           : job->estimate_s <= 0 ? SKIP_NO_ESTIMATE
           : job->procs <= 0      ? SKIP_NO_SIZE
           : job->procs > procs   ? SKIP_TOO_LARGE
                                  : SKIP_REASONS;
}

static void sift(struct trace *trace)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < trace->jobs->len; i++) {
        struct trace_job job = g_array_index(trace->jobs, struct trace_job, i);
        enum skip_reason reason = reason_to_skip(&job, trace->procs);
        job.run_s = MIN(job.run_s, job.estimate_s);
        if (reason == SKIP_REASONS)
            g_array_index(trace->jobs, struct trace_job, kept++) = job;
        else
            trace->skipped[reason]++;
    }
    g_array_set_size(trace->jobs, kept);
    g_array_sort(trace->jobs, compare_int64); /* Stable: ties keep the file's order. */
}

struct trace *trace_parse(struct arena *arena, const char *name, GBytes *bytes, int64_t procs,
                          GError **error)
{
    struct trace *trace = arena_struct(arena, struct trace, .zero_s = USUAL_ZERO_S,
                                       .jobs = arena_items(arena, struct trace_job));

    g_autoptr(GString) text = g_string_new(NULL);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (size < 2 || memcmp(data, "\x1f\x8b", 2) != 0)
        g_string_append_len(text, data, size);
    else if (!gunzip(name, bytes, text, error))
        return NULL;
    if (!read_lines(trace, name, text, error))
        return NULL;
    if (procs)
        trace->procs = procs;
    if (trace->jobs->len == 0)
        return fail_null(error, INVALID, "%s: has no jobs", name);
    if (trace->procs <= 0)
        return fail_null(error, INVALID, "%s: the header has no MaxProcs, so give --procs", name);
    sift(trace);
    return trace;
}
