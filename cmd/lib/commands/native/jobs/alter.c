/* Each job is read, changed as the options say, and sent back as a patch. */
#include "cmd/lib/commands/native/jobs/alter.h"

#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/commands/native/jobs/submit.h"
#include "cmd/lib/submit/dialect.h"
#include "cmd/lib/submit/revision.h"

const struct option_spec *alter_options(const struct cli *cli, const struct command *command)
{
    return dialect_options(cli, command->dialect, NULL, OPTION_ALTERS, command->options);
}

const Waka__JobSpec *alter_job(struct cli *cli, uint64_t id, const struct arguments *arguments,
                               GError **error)
{
    const Waka__Job *job = select_fetch_job(cli, id, error);
    if (job && !job->spec->launch)
        (void)fail(error, DENIED, "altering another user's job needs ADMIN2");
    Waka__Alter alter = WAKA__ALTER__INIT;
    if (!job || !job->spec->launch || !revision_make(cli, job->spec, arguments, &alter, error) ||
        !submit_fit_cluster(cli, &alter.spec, error) ||
        !submit_fit_dependencies(cli, alter.dependencies, error))
        return NULL;
    alter.id = id;
    alter.force = option_given(arguments, "force");
    return cli_ask_verb(cli, job, alter, &alter, error) ? alter.spec : NULL;
}

static bool alter_one(struct cli *cli, struct job_choice choice, const struct arguments *arguments,
                      GError **error)
{
    cli_scoped(for_job, cli);
    g_autoptr(GError) cause = NULL;
    return alter_job(for_job, choice.id, arguments, &cause) ||
           select_carry_on_after(for_job, choice, cause, error);
}

/* The array keeps a copy of its description for each such member. */
static bool check_member_count(struct cli *cli, const Waka__Job *array, const Waka__Ranges *places,
                               GError **error)
{
    const Waka__ArrayStatus *members = array->status->array;
    Waka__JobSpec member = *array->spec;
    member.array = NULL;
    size_t most = ARRAY_EXCEPTIONS_BYTES_MAX / MAX(waka__job_spec__get_packed_size(&member), 1);
    return !members || ranges_count(ranges_common(cli->arena, places, members->pending)) <= most ||
           fail(error, REFUSED,
                "at most about %zu waiting members of %s[] can be altered by themselves, so none "
                "was; alter the whole array, or cancel these and submit them again",
                most, job_label(array->id).text);
}

static bool alter_chosen(struct cli *cli, struct job_choice choice,
                         const struct arguments *arguments, GError **error)
{
    if (!choice.indices)
        return alter_one(cli, choice, arguments, error);
    const Waka__Job *job = select_fetch_job(cli, choice.id, error);
    if (!job)
        return false;
    const Waka__ArraySpec *array = job->spec->array;
    const Waka__Ranges *places = array ? array_places_of(cli->arena, array, choice.indices) : NULL;
    if (!ranges_pieces(places))
        return fail(error, NOT_FOUND, "job %s has no such member", job_label(choice.id).text);
    if (!check_member_count(cli, job, places, error))
        return false;
    for_each_in_ranges (place, places) {
        struct job_choice member = {job_member_id(choice.id, array_index_at(array, place))};
        if (alter_one(cli, member, arguments, error))
            continue;
        if (place > places->bounds[0])
            g_prefix_error(error, "the members before %s were altered, and the rest were not: ",
                           job_label(member.id).text);
        return false;
    }
    return true;
}

struct arguments alter_changes(struct cli *cli, const struct arguments *arguments)
{
    struct arguments rest = *arguments;
    rest.options = arena_array(cli->arena, struct given_option, arguments->n_options + 1);
    rest.n_options = 0;
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->letter != 't' || strchr(arguments->options[i].value, '%'))
            rest.options[rest.n_options++] = arguments->options[i];
    return rest;
}

struct arguments alter_choosing_options(const struct arguments *arguments)
{
    struct arguments choosing = *arguments;
    if (strchr(option_value(arguments, "t") ?: "", '%'))
        choosing.n_options = 0;
    return choosing;
}

bool run_alter(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct arguments changes = alter_changes(cli, arguments);
    struct arguments choosing = alter_choosing_options(arguments);
    if (!changes.n_options)
        return fail_usage(error, "say what to change, as with -l walltime=2:00:00");
    for (size_t i = 0; i < changes.n_options; i++) {
        const struct option_spec *spec = changes.options[i].spec;
        if (spec->lacking)
            return fail_unsupported(error, option_label(cli->arena, spec), spec->lacking);
    }
    const GArray *chosen = select_jobs(cli, &choosing, false, error);
    for (unsigned i = 0; chosen && i < chosen->len; i++)
        if (!alter_chosen(cli, g_array_index(chosen, struct job_choice, i), &changes, error))
            return false;
    return chosen;
}
