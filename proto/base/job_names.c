#include "proto/base/job_names.h"

#include <inttypes.h>

#include "proto/job_id.h"
#include "proto/message.h"

static const Waka__Launch *launch_of(const Waka__JobSpec *spec)
{
    static const Waka__Launch none = WAKA__LAUNCH__INIT;
    return spec->launch ?: &none;
}

static bool is_grid_engine(const Waka__JobSpec *spec)
{
    return launch_of(spec)->dialect == WAKA__LAUNCH__DIALECT__DIALECT_GRID_ENGINE;
}

const char *job_name(struct arena *arena, uint64_t id, const Waka__JobSpec *spec)
{
    return job_is_member(id) ? arena_printf(arena, "%s-%u", spec->name, job_index(id)) : spec->name;
}

struct job_stream job_stream(struct arena *arena, uint64_t id, const Waka__JobSpec *spec,
                             char letter)
{
    const Waka__Launch *launch = launch_of(spec);
    const char *suffix =
        job_is_member(id)
            ? arena_printf(arena, "%c%u", is_grid_engine(spec) ? '.' : '-', job_index(id))
            : "";
    const char *name =
        arena_printf(arena, "%s.%c%" PRIu64 "%s", spec->name, letter, job_number(id), suffix);

    ProtobufCBinaryData chosen = letter == 'o' ? launch->output_path : launch->error_path;
    bool has_index = letter == 'o' ? launch->output_has_index : launch->error_has_index;
    if (chosen.len)
        return (struct job_stream){arena_keep(arena, binary_to_string(chosen), g_free), name,
                                   has_index ? "" : suffix};
    g_autofree char *directory =
        binary_to_string(is_grid_engine(spec) ? launch->start_directory : launch->submit_directory);
    return (struct job_stream){arena_keep(arena, g_build_filename(directory, name, NULL), g_free),
                               name, ""};
}

static void add_text(GString *environment, const char *name, const char *value)
{
    g_string_append_printf(environment, "%s=%s%c", name, value, '\0');
}

static void add_number(GString *environment, const char *name, uint64_t value)
{
    g_string_append_printf(environment, "%s=%" PRIu64 "%c", name, value, '\0');
}

void job_add_dialect_variables(GString *environment, const Waka__RunOrder *order)
{
    const Waka__JobSpec *spec = order->spec;
    uint64_t procs = 0, nodes = 0;
    for (size_t i = 0; i < order->n_shares; i++) {
        uint32_t here = order->shares[i]->resources ? order->shares[i]->resources->procs : 0;
        procs += here;
        nodes += here > 0;
    }
    g_autofree char *directory = binary_to_string(launch_of(spec)->submit_directory);
    g_autofree char *index =
        job_is_member(order->job) ? g_strdup_printf("%u", job_index(order->job)) : NULL;
    if (index) {
        add_text(environment, "PBS_ARRAYID", index);
        add_text(environment, "PBS_ARRAY_INDEX", index);
    }

    if (is_grid_engine(spec)) {
        add_number(environment, "JOB_ID", job_number(order->job));
        add_text(environment, "JOB_NAME", spec->name);
        add_text(environment, "QUEUE", spec->queue);
        add_text(environment, "SGE_TASK_ID", index ?: "undefined");
        add_text(environment, "SGE_O_WORKDIR", directory);
        add_text(environment, "SGE_O_HOST", spec->submit_host);
        add_number(environment, "NSLOTS", procs);
        add_number(environment, "NHOSTS", nodes);
    } else if (launch_of(spec)->dialect == WAKA__LAUNCH__DIALECT__DIALECT_MOAB) {
        add_text(environment, "MOAB_JOBID", job_label(order->job).text);
        add_text(environment, "MOAB_JOBNAME", spec->name);
        add_text(environment, "MOAB_CLASS", spec->queue);
        add_text(environment, "MOAB_SUBMITDIR", directory);
        add_number(environment, "MOAB_PROCCOUNT", procs);
        add_number(environment, "MOAB_NODECOUNT", nodes);
        if (index)
            add_text(environment, "MOAB_JOBARRAYINDEX", index);
    }
}
