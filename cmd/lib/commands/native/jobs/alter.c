/* qalter, `waka alter` and `mjobctl -m`. */
#include <inttypes.h>

#include "cmd/lib/commands/native/jobs/jobs.h"
#include "cmd/lib/submit/submission.h"
#include "sched/text/units.h"

static bool alter_job(struct cli *cli, uint64_t id, const struct arguments *arguments,
                      GError **error)
{
    const Waka__Job *job = fetch_job(cli, id, error);
    if (!job)
        return false;
    if (!job->spec->launch)
        return fail(error, DENIED, "altering another user's job needs ADMIN2");
    struct submission submission;
    if (!submission_revise(&submission, cli, job->spec, arguments, error))
        return false;
    Waka__Alter alter = WAKA__ALTER__INIT;
    alter.id = id;
    alter.force = option_given(arguments, "force");
    alter.spec = submission.spec;
    alter.dependencies = submission.request.dependencies;
    Waka__JobRequest request = WAKA__JOB_REQUEST__INIT;
    oneof_set(&request, alter, &alter);
    return cli_ask(cli, job, &request, error);
}

/* Torque's -h sets the holds that it names, or with n lifts the user's. */
static bool change_holds(struct cli *cli, const char *letters, const struct arguments *choosing,
                         GError **error)
{
    bool lifts = g_str_equal(letters, "n");
    struct given_option given[] = {{&(struct option_spec){'h'}, lifts ? "u" : letters},
                                   {&(struct option_spec){'t'}, option_value(choosing, "t")}};
    struct arguments holds = {given, given[1].value ? 2 : 1, choosing->operands,
                              choosing->n_operands};
    return (lifts ? run_qrls : run_qhold)(cli, &holds, error);
}

static bool alter_one(struct cli *cli, struct choice choice, const struct arguments *arguments,
                      GError **error)
{
    cli_scoped(for_job, cli);
    g_autoptr(GError) cause = NULL;
    return alter_job(for_job, choice.id, arguments, &cause) ||
           carry_on_after(for_job, choice, cause, error);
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

static bool alter_chosen(struct cli *cli, struct choice choice, const struct arguments *arguments,
                         GError **error)
{
    if (!choice.indices)
        return alter_one(cli, choice, arguments, error);
    const Waka__Job *job = fetch_job(cli, choice.id, error);
    if (!job)
        return false;
    const Waka__ArraySpec *array = job->spec->array;
    const Waka__Ranges *places = array ? array_places_of(cli->arena, array, choice.indices) : NULL;
    if (!ranges_pieces(places))
        return fail(error, NOT_FOUND, "job %s has no such member", job_label(choice.id).text);
    if (!check_member_count(cli, job, places, error))
        return false;
    for_each_in_ranges (place, places) {
        struct choice member = {job_member_id(choice.id, array_index_at(array, place))};
        if (alter_one(cli, member, arguments, error))
            continue;
        if (place > places->bounds[0])
            g_prefix_error(error, "the members before %s were altered, and the rest were not: ",
                           job_label(member.id).text);
        return false;
    }
    return true;
}

/* Torque's -t chooses members, unless it is a limit. */
static struct arguments without_range(struct cli *cli, const struct arguments *arguments)
{
    struct arguments rest = *arguments;
    rest.options = arena_array(cli->arena, struct given_option, arguments->n_options + 1);
    rest.n_options = 0;
    for (size_t i = 0; i < arguments->n_options; i++)
        if (arguments->options[i].spec->letter != 't' || strchr(arguments->options[i].value, '%'))
            rest.options[rest.n_options++] = arguments->options[i];
    return rest;
}

bool run_alter(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct arguments changes = without_range(cli, arguments), choosing = *arguments;
    if (!changes.n_options)
        return fail_usage(error, "say what to change, as with -l walltime=2:00:00");
    if (option_given(&changes, "t"))
        choosing.n_options = 0;
    const GArray *chosen = choose_jobs(cli, &choosing, false, error);
    if (!chosen)
        return false;
    bool holds = option_given(arguments, "h");
    for (unsigned i = 0; i < chosen->len && changes.n_options > holds; i++)
        if (!alter_chosen(cli, g_array_index(chosen, struct choice, i), &changes, error))
            return false;
    return !holds || change_holds(cli, option_value(arguments, "h"), &choosing, error);
}

/* `sign` is that of a change to the present walltime, or 0 for a new one. */
static bool retime(struct cli *cli, uint64_t id, int sign, int64_t amount_s, bool forces,
                   GError **error)
{
    const Waka__Job *job = fetch_job(cli, id, error);
    if (!job)
        return false;
    int64_t walltime_s = sign ? job->spec->walltime_s + sign * amount_s : amount_s;
    if (walltime_s <= 0)
        return fail(error, INVALID, "that would leave job %s no walltime", job_label(id).text);
    struct given_option given[] = {
        {&(struct option_spec){'l'}, arena_printf(cli->arena, "walltime=%" PRId64, walltime_s)},
        {&(struct option_spec)FORCE_WALLTIME_OPTION, ""}};
    if (!alter_job(cli, id, &(struct arguments){given, 1 + forces}, error))
        return false;
    cli_print(cli, "job '%s' has walltime %s\n", job_label(id).text, hours_text(cli, walltime_s));
    return true;
}

bool run_modify(struct cli *cli, const struct arguments *arguments, GError **error)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(?:wclimit|reqawduration)([-+]?)=", option_value(arguments, "m"), G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) != 3)
        return fail_usage(error,
                          "-m takes only wclimit=, += or -= and a time; qalter does the rest");
    int64_t amount_s;
    if (!duration_parse(parts[2], &amount_s, error))
        return as_usage_error(error);
    size_t count;
    const uint64_t *ids = parse_job_ids(cli, arguments->operands, &count, error);
    for (size_t i = 0; ids && i < count; i++)
        if (!retime(cli, ids[i], (*parts[1] == '+') - (*parts[1] == '-'), amount_s,
                    option_given(arguments, "force"), error))
            return false;
    return ids;
}
