#include "proto/base/job_names.h"

#include <inttypes.h>

#include "proto/base/idioms.h"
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
    return output_rule_of(spec).appends;
}

const char *job_file_name(struct arena *arena, const Waka__JobSpec *spec)
{
    return g_strdelimit(arena_printf(arena, "%s", spec->name), "/", '_');
}

const char *job_name(struct arena *arena, uint64_t id, const Waka__JobSpec *spec)
{
    return job_is_member(id) ? arena_printf(arena, "%s-%u", spec->name, job_index(id)) : spec->name;
}

struct job_stream job_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                             char letter)
{
    const Waka__Launch *launch = launch_of(spec);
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
