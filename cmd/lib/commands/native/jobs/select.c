#include <string.h>

#include "cmd/lib/commands/native/jobs/describe.h"
#include "cmd/lib/commands/native/jobs/select.h"
#include "cmd/lib/submit/indices.h"
#include "proto/base/idioms.h"

uint64_t *select_parse_ids(struct cli *cli, const char *const *texts, size_t *count, GError **error)
{
    *count = g_strv_length((char **)texts);
    uint64_t *ids = arena_array(cli->arena, uint64_t, *count + 1);
    for (size_t i = 0; i < *count; i++)
        if (!parse_job_id(texts[i], &ids[i], error))
            return NULL;
    return ids;
}

Waka__ListJobs select_whole_jobs_filter(void)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_arrays = filter.without_members = true;
    return filter;
}

static void add_id(struct cli *cli, const Waka__JobLine *line, void *ids)
{
    g_array_append_val(ids, line->id);
}

/* Of uint64_t: the jobs that have not ended, with an array as one. */
static GArray *unfinished_ids(struct cli *cli, bool only_own, GError **error)
{
    GArray *ids = arena_keep(cli->arena, g_array_sized_new(FALSE, FALSE, sizeof(uint64_t), 1),
                             (GDestroyNotify)g_array_unref);
    Waka__ListJobs filter = select_whole_jobs_filter();
    filter.only_own = only_own;
    return cli_visit_job_lines(cli, filter, add_id, ids, error) ? ids : NULL;
}

uint64_t *select_own_ids(struct cli *cli, size_t *count, GError **error)
{
    const GArray *ids = unfinished_ids(cli, true, error);
    *count = ids ? ids->len : 0;
    return ids ? (void *)ids->data : NULL;
}

void select_report_unknown(struct cli *cli, uint64_t id)
{
    g_autoptr(GError) error = NULL;
    (void)fail(&error, NOT_FOUND, "there is no job %s", job_label(id).text);
    cli_report(cli, error);
}

GHashTable *select_index_jobs(const GPtrArray *jobs)
{
    GHashTable *by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < jobs->len; i++) {
        Waka__Job *job = jobs->pdata[i];
        g_hash_table_insert(by_id, &job->id, job);
        if (job->spec->plain_id && job->spec->plain_id != job_number(job->id))
            g_hash_table_insert(by_id, &job->spec->plain_id, job);
    }
    return by_id;
}

const Waka__Job *select_fetch_job(struct cli *cli, uint64_t id, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.with_completed = true;
    filter.ids = &id;
    filter.n_ids = 1;
    GPtrArray *jobs = cli_list_jobs(cli, &filter, error);
    if (jobs && !jobs->len)
        (void)fail(error, NOT_FOUND, "there is no job %s", job_label(id).text);
    return jobs && jobs->len ? jobs->pdata[0] : NULL;
}

/* A job id, or `7[1-4,9]`. */
static bool parse_choice(struct cli *cli, const char *text, struct job_choice *choice,
                         GError **error)
{
    const char *open = strchr(text, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close || strspn(open + 1, "0123456789") == (size_t)(close - open - 1))
        return parse_job_id(text, &choice->id, error);
    g_autofree char *indices = g_strndup(open + 1, close - open - 1);
    g_autofree char *id = g_strdup_printf("%.*s%s", (int)(open - text), text, close + 1);
    return parse_job_id(id, &choice->id, error) &&
           (choice->indices = indices_parse(cli->arena, indices, error));
}

/* Unlike Maui's, the expression must match the whole id. */
static bool choose_matching(struct cli *cli, const char *expression, GArray *chosen, GError **error)
{
    g_autofree char *anchored = g_strdup_printf("^(?:%s)$", expression);
    g_autoptr(GRegex) regex = g_regex_new(anchored, 0, 0, NULL);
    if (!regex)
        return fail_usage(error, "'%s' is neither a job id nor a regular expression", expression);
    const GArray *ids = unfinished_ids(cli, false, error);
    unsigned before = chosen->len;
    for (unsigned i = 0; ids && i < ids->len; i++) {
        struct job_choice choice = {g_array_index(ids, uint64_t, i), .is_implied = true};
        if (g_regex_match(regex, job_label(choice.id).text, 0, NULL))
            g_array_append_val(chosen, choice);
    }
    return ids &&
           (chosen->len > before || fail(error, NOT_FOUND, "no job matches '%s'", expression));
}

/* Last first, so that cancelling a running job does not start one that is next to go. */
static bool choose_own(struct cli *cli, GArray *chosen, GError **error)
{
    size_t count;
    const uint64_t *ids = select_own_ids(cli, &count, error);
    while (ids && count--)
        g_array_append_val(chosen, ((struct job_choice){ids[count], .is_implied = true}));
    return ids;
}

static bool choose(struct cli *cli, const char *operand, const Waka__Ranges *indices,
                   bool by_expression, GArray *chosen, GError **error)
{
    if (!indices && g_ascii_strcasecmp(operand, "all") == 0)
        return choose_own(cli, chosen, error);
    struct job_choice choice = {.indices = (Waka__Ranges *)indices};
    if (by_expression && strpbrk(operand, "*+?|^$("))
        return choose_matching(cli, operand, chosen, error);
    if (!parse_choice(cli, operand, &choice, by_expression ? NULL : error))
        return by_expression && choose_matching(cli, operand, chosen, error);
    g_array_append_val(chosen, choice);
    return true;
}

GArray *select_jobs(struct cli *cli, const struct arguments *arguments, bool by_expression,
                    GError **error)
{
    const char *range = option_value(arguments, "t");
    const Waka__Ranges *indices = range ? indices_parse(cli->arena, range, error) : NULL;
    if (range && !indices)
        return NULL;
    GArray *chosen = arena_items(cli->arena, struct job_choice);
    for (size_t i = 0; i < arguments->n_operands; i++) {
        /* Moab takes `7,8`. Within brackets, a comma is between indices or part of an expression.
         */
        const char *operand = arguments->operands[i];
        bool is_list = by_expression && *operand && !strpbrk(operand, "[{(");
        g_auto(GStrv) items = is_list ? g_strsplit(operand, ",", -1) : NULL;
        for (char **item = items ?: (char *[]){(char *)operand, NULL}; *item; item++)
            if (!choose(cli, *item, indices, by_expression, chosen, error))
                return NULL;
    }
    return chosen;
}

struct member_search {
    const Waka__Ranges *indices;
    GArray *found;
};

static bool add_if_started(struct cli *cli, const Waka__Job *job, void *data, GError **error)
{
    struct member_search *search = data;
    if (job_is_member(job->id) && !job_is_waiting(job->status) &&
        (!search->indices || ranges_have(search->indices, job_index(job->id))))
        g_array_append_val(search->found, ((struct job_choice){job->id, .is_implied = true}));
    return true;
}

/* A choice with no such member stays, so that the cluster does it or says why not. */
GArray *select_started_members(struct cli *cli, const GArray *choices, GError **error)
{
    GArray *found = arena_items(cli->arena, struct job_choice);
    for (unsigned i = 0; i < choices->len; i++) {
        struct job_choice choice = g_array_index(choices, struct job_choice, i);
        Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
        filter.members_of = choice.id;
        unsigned before = found->len;
        struct member_search search = {choice.indices, found};
        if (choice.id && !job_is_member(choice.id) &&
            !cli_visit_jobs(cli, &filter, add_if_started, &search, error))
            return NULL;
        if (found->len == before && choice.indices)
            return fail_null(error, WRONG_STATE, "none of those members of job %s is running",
                             job_label(choice.id).text);
        if (found->len == before)
            g_array_append_val(found, choice);
    }
    return found;
}

bool select_carry_on_after(struct cli *cli, struct job_choice choice, const GError *cause,
                           GError **error)
{
    Waka__Status status = error_status(cause);
    bool has_ended =
        status == WAKA__STATUS__STATUS_WRONG_STATE || status == WAKA__STATUS__STATUS_NOT_FOUND;
    if (!has_ended && status != WAKA__STATUS__STATUS_DENIED) {
        g_propagate_error(error, g_error_copy(cause));
        return false;
    }
    if (!choice.is_implied || !has_ended)
        cli_report(cli, cause);
    return true;
}
