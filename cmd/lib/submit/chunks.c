/* From `nodes`, `select`, `procs`, `mem` and their kin to a job's chunks. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/submit/submission.h"
#include "sched/model/job.h"

Waka__Chunk *shape_add_chunk(struct submission *submission, uint64_t count, uint64_t procs,
                             Waka__Chunk__Layout layout)
{
    struct arena *arena = submission->cli->arena;
    Waka__Chunk *chunk = arena_message(arena, waka__chunk);
    chunk->count = count;
    chunk->layout = layout;
    chunk->unit = arena_message(arena, waka__resources);
    chunk->unit->procs = procs;
    arena_append(arena, &submission->wishes.shape, chunks, chunk);
    return chunk;
}

/* What follows `KEY=`, or NULL. */
static const char *value_of(const char *part, const char *key)
{
    size_t length = strlen(key);
    return g_ascii_strncasecmp(part, key, length) == 0 && part[length] == '=' ? part + length + 1
                                                                              : NULL;
}

static bool is_number(const char *text)
{
    return !text[strspn(text, "-.0123456789")];
}

static bool read_narrow_count(const char *what, const char *text, uint32_t max, uint32_t *count,
                              GError **error)
{
    uint64_t wide;
    if (!read_count(what, text, max, &wide, error))
        return false;
    *count = wide;
    return true;
}

static bool add_gpus(struct submission *submission, Waka__Chunk *chunk, const char *text,
                     GError **error)
{
    uint64_t count;
    if (g_str_equal(text, "0"))
        return true;
    if (!read_count("gpus", text, JOB_GRES_COUNT_MAX, &count, error))
        return false;
    arena_append(submission->cli->arena, chunk->unit, gres,
                 submission_gres(submission, "gpus", count));
    return true;
}

static bool is_gpu_mode(const Waka__Chunk *chunk, const char *part)
{
    static const char *const modes[] = {
        "exclusive_process", "exclusive_thread", "exclusive", "shared",
        "default",           "reseterr",         NULL};
    return chunk->unit->n_gres && g_strv_contains(modes, part);
}

static bool read_node_part(struct submission *submission, Waka__Chunk *chunk, char *part,
                           GError **error)
{
    if (value_of(part, "ppn"))
        return read_narrow_count("ppn", value_of(part, "ppn"), JOB_PROCS_MAX, &chunk->unit->procs,
                                 error);
    if (value_of(part, "gpus"))
        return add_gpus(submission, chunk, value_of(part, "gpus"), error);
    if (strpbrk(part, "=; ") || is_number(part))
        return fail_usage(error,
                          "'%s' does not fit the form COUNT|HOST[:ppn=N][:gpus=N][:FEATURE]; a "
                          "comma goes between resources",
                          part);
    if (is_gpu_mode(chunk, part))
        submission_warn_no_effect(submission, part,
                                  "a GPU is given to one job, in the mode it has");
    else
        arena_append(submission->cli->arena, chunk, features, part);
    return true;
}

static bool read_select_part(struct submission *submission, Waka__Chunk *chunk, char *part,
                             GError **error)
{
    if (value_of(part, "ncpus"))
        return read_narrow_count("ncpus", value_of(part, "ncpus"), JOB_PROCS_MAX,
                                 &chunk->unit->procs, error);
    if (value_of(part, "ngpus"))
        return add_gpus(submission, chunk, value_of(part, "ngpus"), error);
    if (value_of(part, "mem"))
        return read_size(submission, value_of(part, "mem"), &chunk->unit->memory_mb, error);
    if (value_of(part, "host"))
        chunk->host = (char *)value_of(part, "host");
    else if (value_of(part, "mpiprocs") || value_of(part, "ompthreads"))
        submission_warn_no_effect(submission, part, "PBS_NODEFILE has a line for each processor");
    else
        return fail_usage(
            error, "'%s' does not fit the form COUNT[:ncpus=N][:mem=SIZE][:ngpus=N][:host=NAME]",
            part);
    return true;
}

static bool read_term(struct submission *submission, const char *term, bool is_select,
                      GError **error)
{
    Waka__Chunk *chunk =
        is_select ? shape_add_chunk(submission, 1, 1, WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE)
                  : shape_add_chunk(submission, 1, 0, WAKA__CHUNK__LAYOUT__LAYOUT_NODES);
    char **part = submission_split(submission, term, ":");
    if (!*part || is_number(*part)) {
        if (!read_narrow_count("the count", *part ?: "", JOB_UNITS_MAX, &chunk->count, error))
            return false;
        part++;
    } else if (!is_select && !strpbrk(*part, "=; ")) {
        chunk->host = *part++;
    }
    for (; *part; part++)
        if (!(is_select ? read_select_part : read_node_part)(submission, chunk, *part, error))
            return false;
    return true;
}

static bool read_terms(struct submission *submission, const char *value, bool is_select,
                       GError **error)
{
    submission->wishes.shape.n_chunks = 0;
    submission->wishes.shape.chunks = NULL;
    for (char **term = submission_split(submission, value, "+"); *term; term++)
        if (!read_term(submission, *term, is_select, error))
            return false;
    return true;
}

bool shape_read_nodes(struct submission *submission, const char *value, GError **error)
{
    return read_terms(submission, value, false, error);
}

bool shape_read_select(struct submission *submission, const char *value, GError **error)
{
    return read_terms(submission, value, true, error);
}

static void add_procs(struct submission *submission, uint64_t procs, uint64_t per_node)
{
    if (!per_node) {
        shape_add_chunk(submission, procs, 1, WAKA__CHUNK__LAYOUT__LAYOUT_ANYWHERE);
        return;
    }
    if (procs / per_node)
        shape_add_chunk(submission, procs / per_node, per_node, WAKA__CHUNK__LAYOUT__LAYOUT_NODES);
    if (procs % per_node)
        shape_add_chunk(submission, 1, procs % per_node, WAKA__CHUNK__LAYOUT__LAYOUT_NODES);
}

/* `procs` adds to `nodes`, as in Torque; `ncpus` and `tpn` stand in for a missing `ppn`. */
static bool settle_processors(struct submission *submission, GError **error)
{
    __auto_type shape = &submission->wishes.shape;
    if (shape->procs)
        add_procs(submission, shape->procs, shape->tasks_per_node);
    if (!shape->n_chunks) {
        char **hosts = submission->wishes.hosts;
        shape_add_chunk(submission, hosts ? g_strv_length(hosts) : 1, 0,
                        WAKA__CHUNK__LAYOUT__LAYOUT_NODES);
    }
    for (size_t i = 0; i < shape->n_chunks; i++) {
        Waka__Resources *unit = shape->chunks[i]->unit;
        unit->procs = unit->procs ?: shape->ncpus ?: shape->tasks_per_node;
        if (shape->ncpus && unit->procs != shape->ncpus)
            return fail_usage(error,
                              "ncpus=%" PRIu64 " disagrees with nodes, select or procs; give one",
                              shape->ncpus);
    }
    return true;
}

/* One host takes all of a chunk that may share a node; otherwise there is a host for each unit. */
static bool settle_hosts(struct submission *submission, GError **error)
{
    char **hosts = submission->wishes.hosts;
    if (!hosts)
        return true;
    __auto_type shape = &submission->wishes.shape;
    Waka__Chunk *first = shape->chunks[0];
    size_t count = g_strv_length(hosts);
    bool shares = count == 1 && first->unit->procs <= 1;
    if (shape->n_chunks > 1 || *first->host || (first->count != count && !shares))
        return fail_usage(error, "hostlist must name one host for each node that the job asks for; "
                                 "or write nodes=HOST:ppn=N+HOST:ppn=N");
    first->host = hosts[0];
    first->count /= count;
    for (size_t i = 1; i < count; i++) {
        Waka__Chunk *chunk = shape_add_chunk(submission, 1, first->unit->procs, first->layout);
        chunk->host = hosts[i];
        chunk->unit->memory_mb = first->unit->memory_mb;
        for (size_t j = 0; j < first->unit->n_gres; j++)
            arena_append(submission->cli->arena, chunk->unit, gres, first->unit->gres[j]);
        for (size_t j = 0; j < first->n_features; j++)
            arena_append(submission->cli->arena, chunk, features, first->features[j]);
    }
    return true;
}

static bool is_given(struct memory_wish memory)
{
    return memory.job_mb || memory.per_proc_mb;
}

/* Virtual memory is not counted, but a job that names no other may use that much. */
static struct memory_wish memory_to_reserve(struct submission *submission)
{
    const struct wishes *wishes = &submission->wishes;
    if (!is_given(wishes->memory))
        return wishes->virtual_memory;
    if (is_given(wishes->virtual_memory))
        submission_warn_no_effect(submission, wishes->virtual_memory.job_mb ? "vmem" : "pvmem",
                                  "mem or pmem says what is reserved");
    return wishes->memory;
}

/* `mem` is spread over the processors, and the larger of that and `pmem` applies. */
static void settle_memory(struct memory_wish memory, uint64_t job_procs, Waka__Resources *unit)
{
    if (memory.per_proc_mb && !unit->procs)
        unit->procs = 1;
    uint64_t procs = MAX(unit->procs, 1);
    uint64_t share_mb = (memory.job_mb * procs + job_procs - 1) / job_procs;
    unit->memory_mb = MAX(unit->memory_mb, MAX(share_mb, memory.per_proc_mb * procs));
}

bool shape_finish(struct submission *submission, GError **error)
{
    struct arena *arena = submission->cli->arena;
    const struct wishes *wishes = &submission->wishes;
    struct memory_wish memory = memory_to_reserve(submission);
    if (MAX(memory.job_mb, memory.per_proc_mb) > JOB_MEMORY_MB_MAX)
        return fail_usage(error, "mem or pmem is over the limit of %" PRIu64 "mb",
                          JOB_MEMORY_MB_MAX);
    if (!settle_processors(submission, error) || !settle_hosts(submission, error))
        return false;

    Waka__JobSpec *spec = submission->spec;
    spec->n_chunks = wishes->shape.n_chunks;
    spec->chunks = wishes->shape.chunks;
    uint64_t job_procs = job_size(spec).procs;
    for (size_t i = 0; i < MIN(spec->n_chunks, JOB_CHUNKS_MAX); i++) {
        Waka__Chunk *chunk = spec->chunks[i];
        settle_memory(memory, job_procs, chunk->unit);
        for (size_t j = 0; wishes->features && wishes->features[j] && j <= JOB_LIST_MAX; j++)
            arena_append(arena, chunk, features, wishes->features[j]);
        if (wishes->gpus)
            arena_append(arena, chunk->unit, gres,
                         submission_gres(submission, "gpus", wishes->gpus));
    }
    return true;
}
