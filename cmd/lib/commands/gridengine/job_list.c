#include "cmd/lib/commands/gridengine/job_list.h"

#include <fnmatch.h>
#include <string.h>

#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/submit/indices.h"
#include "proto/base/idioms.h"

bool job_list_matches(const char *patterns, const char *text)
{
    if (!patterns)
        return true;
    g_auto(GStrv) each = g_strsplit(patterns, ",", -1);
    for (char **pattern = each; *pattern; pattern++)
        if (fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}

const char *job_list_users(struct cli *cli, const struct arguments *arguments)
{
    if (!option_given(arguments, "u"))
        return NULL;
    GString *users = g_string_new(option_value(arguments, "u"));
    g_string_replace(users, "$user", cli->user, 0);
    return kept(cli, g_string_free(users, false));
}

void job_list_narrow(struct cli *cli, const char *users, Waka__ListJobs *filter)
{
    filter->only_own = !users;
    if (users && !strpbrk(users, ",*?["))
        filter->user = (char *)cli_one_line(cli, users);
}

/* Gets a copy of `wanted` for each job whose name and user match. */
struct job_match {
    const char *name, *users;
    struct named_job wanted;
    GArray *jobs;
};

static void add_if_matching(struct cli *cli, const Waka__JobLine *line, void *data)
{
    struct job_match *match = data;
    match->wanted.number = line->id;
    match->wanted.is_running = line->phase >= WAKA__JOB_LINE__PHASE__PHASE_RUNNING;
    if (job_list_matches(match->name, line->name) && job_list_matches(match->users, line->user))
        g_array_append_val(match->jobs, match->wanted);
}

/* Splits `7.1-9:2` into its number and its tasks. Waka's own `7.CLUSTER` and `7[4]` do too. */
static bool read_id(struct cli *cli, struct named_job *job, GError **error)
{
    const char *rest = job->typed + strspn(job->typed, G_CSET_DIGITS);
    bool has_tasks = *rest == '.' && rest[1] && !rest[1 + strspn(rest + 1, G_CSET_DIGITS "-:")];
    g_autofree char *number = g_strndup(job->typed, rest - job->typed);
    uint64_t id;
    if (!parse_job_id(has_tasks ? number : job->typed, &id, error))
        return false;
    job->number = job_number(id);
    if (has_tasks)
        job->tasks = rest + 1;
    else if (job_is_member(id))
        job->tasks = arena_printf(cli->arena, "%u", job_index(id));
    return true;
}

static bool add_word(struct cli *cli, struct named_job wanted, const char *users, GArray *jobs,
                     GError **error)
{
    bool is_id = g_ascii_isdigit(*wanted.typed);
    if ((is_id && !read_id(cli, &wanted, error)) ||
        (wanted.tasks && !(wanted.indices = indices_parse(cli->arena, wanted.tasks, error))))
        return false;
    Waka__ListJobs filter = select_whole_jobs_filter();
    filter.ids = (uint64_t[]){wanted.number};
    filter.n_ids = is_id;
    if (!is_id)
        job_list_narrow(cli, users, &filter);
    unsigned before = jobs->len;
    struct job_match match = {is_id ? NULL : wanted.typed, users, wanted, jobs};
    if (!cli_visit_job_lines(cli, filter, add_if_matching, &match, error))
        return false;
    if (jobs->len == before)
        g_array_append_val(jobs, ((struct named_job){wanted.typed}));
    return true;
}

GArray *job_list_resolve(struct cli *cli, const struct arguments *arguments, const char *users,
                         GError **error)
{
    g_autofree char *joined = g_strjoinv(",", (char **)arguments->operands);
    char **words = arena_words(cli->arena, g_strsplit_set(joined, ", \n", -1));
    const char *tasks = option_value(arguments, "t");
    if ((!arguments->n_operands && !users) || (tasks && g_strv_length(words) != 1))
        return fail_usage_null(error, tasks ? "-t goes with one job; for several, write 7.1-4 8.2"
                                            : "name some jobs, or users with -u");
    GArray *jobs = arena_items(cli->arena, struct named_job);
    if (!arguments->n_operands)
        return add_word(cli, (struct named_job){"*"}, users, jobs, error) ? jobs : NULL;
    for (; *words; words++)
        if (**words &&
            !add_word(cli, (struct named_job){*words, .tasks = tasks}, users, jobs, error))
            return NULL;
    return jobs;
}
