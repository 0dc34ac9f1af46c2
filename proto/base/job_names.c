#include "proto/base/job_names.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "proto/base/path_pattern.h"
#include "proto/job_id.h"

static const Waka__Launch *launch_of(const Waka__JobSpec *spec)
{
    static const Waka__Launch none = WAKA__LAUNCH__INIT;
    return spec->launch ?: &none;
}

/* What a stored job's dialect means for its output. */
static const struct output_rule {
    char before_index;
    bool is_in_start_directory; /* By default, and not where the job was submitted. */
    bool appends;
} output_rules[] = {
    [DIALECT(TORQUE)] = {'-'},
    [DIALECT(MOAB)] = {'-'},
    [DIALECT(GRID_ENGINE)] = {'.', true, true},
};

static struct output_rule output_rule_of(const Waka__JobSpec *spec)
{
    unsigned dialect = launch_of(spec)->dialect;
    return output_rules[dialect < G_N_ELEMENTS(output_rules) ? dialect : 0];
}

bool job_appends_output(const Waka__JobSpec *spec)
{
    return output_rule_of(spec).appends || launch_of(spec)->appends_output;
}

const char *job_file_name(struct arena *arena, const Waka__JobSpec *spec)
{
    return g_strdelimit(arena_printf(arena, "%s", spec->name), "/", '_');
}

const char *job_name(struct arena *arena, uint64_t id, const Waka__JobSpec *spec)
{
    return job_is_member(id) ? arena_printf(arena, "%s-%u", spec->name, job_index(id)) : spec->name;
}

/* Slurm's patterns */

#define NO_INDEX "4294967294"

/* Those that are known before the job has an id or a node. */
static struct path_letters fixed_letters(const Waka__JobSpec *spec)
{
    return (struct path_letters){
        {['x'] = spec->name, ['u'] = spec->user, ['s'] = "batch", ['t'] = "0", ['n'] = "0"}};
}

const char *job_path(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                     const char *pattern, const char *node)
{
    if (launch_of(spec)->dialect != DIALECT(SLURM))
        return pattern;
    struct path_letters letters = fixed_letters(spec);
    letters.of['j'] = letters.of['J'] =
        arena_printf(arena, "%" PRIu64, spec->plain_id ?: job_number(id));
    letters.of['A'] = arena_printf(arena, "%" PRIu64, job_number(id));
    letters.of['a'] = job_is_member(id) ? arena_printf(arena, "%u", job_index(id)) : NO_INDEX;
    letters.of['N'] = node ? arena_substring(arena, node, strcspn(node, ".")) : NULL;
    return arena_keep(arena, path_pattern_expand(pattern, &letters), g_free);
}

const char *job_fixed_folder(struct arena *arena, const Waka__JobSpec *spec,
                             ProtobufCBinaryData pattern)
{
    char *fixed = arena_printf(arena, "%s", arena_text(arena, pattern));
    fixed[path_pattern_find(fixed, "jJAaN") - fixed] = '\0';
    struct path_letters letters = fixed_letters(spec);
    g_autofree char *path = path_pattern_expand(fixed, &letters);
    return arena_keep(arena, g_path_get_dirname(path), g_free);
}

static struct job_stream slurm_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                                      char letter, const char *node)
{
    const Waka__Launch *launch = spec->launch;
    const char *stem = job_is_member(id) || spec->array ? "slurm-%A_%a" : "slurm-%j";
    const char *name = job_path(
        arena, id, spec, arena_printf(arena, "%s.%s", stem, letter == 'o' ? "out" : "err"), node);
    ProtobufCBinaryData chosen = letter == 'o' ? launch->output_path : launch->error_path;
    if (chosen.len)
        return (struct job_stream){job_path(arena, id, spec, arena_text(arena, chosen), node), name,
                                   "", job_fixed_folder(arena, spec, chosen)};
    const char *start = arena_text(arena, launch->start_directory);
    return (struct job_stream){arena_keep(arena, g_build_filename(start, name, NULL), g_free), name,
                               ""};
}

struct job_stream job_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                             char letter)
{
    return job_stream_on(arena, id, spec, letter, NULL);
}

struct job_stream job_stream_on(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                                char letter, const char *node)
{
    const Waka__Launch *launch = launch_of(spec);
    if (launch->dialect == DIALECT(SLURM))
        return slurm_stream(arena, id, spec, letter, node);
    struct output_rule rule = output_rule_of(spec);
    const char *suffix =
        job_is_member(id) ? arena_printf(arena, "%c%u", rule.before_index, job_index(id)) : "";
    const char *name = arena_printf(arena, "%s.%c%" PRIu64 "%s", job_file_name(arena, spec), letter,
                                    job_number(id), suffix);

    ProtobufCBinaryData chosen = letter == 'o' ? launch->output_path : launch->error_path;
    bool has_index = letter == 'o' ? launch->output_has_index : launch->error_has_index;
    if (chosen.len)
        return (struct job_stream){arena_text(arena, chosen), name, has_index ? "" : suffix};
    g_autofree char *directory = binary_to_string(
        rule.is_in_start_directory ? launch->start_directory : launch->submit_directory);
    return (struct job_stream){arena_keep(arena, g_build_filename(directory, name, NULL), g_free),
                               name, ""};
}
