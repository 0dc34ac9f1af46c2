/* showq, in Moab's layouts: tables and XML. */
#include <inttypes.h>

#include "cmd/lib/cli/xml.h"
#include "cmd/lib/commands/maui/queue.h"
#include "cmd/lib/commands/native/nodes/nodes.h"
#include "cmd/lib/commands/native/reservations/reservations.h"
#include "proto/base/compare.h"
#include "proto/base/idioms.h"
#include "sched/config/acl.h"
#include "sched/model/outcome.h"
#include "sched/model/split.h"

enum showq_section {
    ACTIVE,
    ELIGIBLE,
    BLOCKED,
    COMPLETED,
    SECTIONS
};

static const char *const section_names[] = {"active", "eligible", "blocked", "completed"};

struct showq_row {
    const Waka__Job *job;
    const Waka__Waiting *waiting; /* NULL unless it waits. */
    int64_t order;                /* The time that it has left, its rank, or its end. */
};

struct showq_listing {
    struct cli *cli;
    /* Each of these may be NULL. */
    const char *user, *partition;
    const char *where;             /* KEY=NAME. */
    const GPtrArray *reservations; /* Of Waka__ReservationView. */
    bool as_xml;

    struct queue_view view;
    GHashTable *partitions;     /* Their names, by the name of a node. Only for -r and -p. */
    GArray *sections[SECTIONS]; /* Of struct showq_row. */
};

static int compare_rows(const void *left_row, const void *right_row)
{
    const struct showq_row *left = left_row, *right = right_row;
    return COMPARE(left->order, right->order);
}

/* NULL if the key is none of Moab's. */
static const char *credential_of(const Waka__JobSpec *spec, const char *where)
{
    const char *const names[][2] = {{"user=", spec->user},    {"group=", spec->group},
                                    {"acct=", spec->account}, {"account=", spec->account},
                                    {"class=", spec->queue},  {"qos=", spec->qos}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_ascii_strncasecmp(where, names[i][0], strlen(names[i][0])) == 0)
            return names[i][1];
    return NULL;
}

static bool share_a_node(const Waka__JobStatus *status, const Waka__Reservation *reservation)
{
    for (size_t i = 0; i < status->n_shares; i++)
        for (size_t j = 0; j < reservation->n_shares; j++)
            if (g_str_equal(status->shares[i]->node, reservation->shares[j]->node))
                return true;
    return false;
}

static bool concerns_any(const Waka__Job *job, const GPtrArray *views)
{
    for_each_pointer (const Waka__ReservationView, view, views)
        if (reservation_is_called(view->reservation, job->spec->reservation) ||
            share_a_node(job->status, view->reservation))
            return true;
    return false;
}

/* NULL for a job that may yet run in any. */
static const char *partition_of(const struct showq_listing *listing, const Waka__Job *job)
{
    if (job->status->n_shares)
        return g_hash_table_lookup(listing->partitions, job->status->shares[0]->node);
    return *job->spec->partition ? job->spec->partition : NULL;
}

static void file_job(struct showq_listing *listing, const Waka__Job *job)
{
    const char *where = listing->where;
    const char *partition = listing->partition ? partition_of(listing, job) : NULL;
    if ((where && !g_str_equal(credential_of(job->spec, where), strchr(where, '=') + 1)) ||
        (partition && !g_str_equal(partition, listing->partition)) ||
        (listing->reservations && !concerns_any(job, listing->reservations)))
        return;
    struct showq_row row = {job};
    enum showq_section section = ACTIVE;
    if (job_is_waiting(job->status)) {
        row.waiting = g_hash_table_lookup(listing->view.waiting, &job->id);
        if (!row.waiting)
            return;
        Waka__Reason reason = row.waiting->reason;
        section = reason >= REASON(HOLD) && reason <= REASON(IMPOSSIBLE) ? BLOCKED : ELIGIBLE;
        row.order = row.waiting->rank;
    } else if (job_has_ended(job->status)) {
        section = COMPLETED;
        row.order = job->status->ended_s;
    } else {
        row.order = job->spec->walltime_s - job_elapsed_s(job->status, listing->cli->moment.now_s);
    }
    g_array_append_val(listing->sections[section], row);
}

static bool fetch_listing(struct showq_listing *listing, bool with_completed, GError **error)
{
    Waka__ListJobs filter = WAKA__LIST_JOBS__INIT;
    filter.user = (char *)(listing->user ?: "");
    filter.with_completed = with_completed;
    const GPtrArray *jobs = cli_list_jobs(listing->cli, &filter, error);
    if (!jobs || !queue_fetch(listing->cli, &listing->view, error))
        return false;
    for (int i = 0; i < SECTIONS; i++)
        listing->sections[i] = arena_items(listing->cli->arena, struct showq_row);
    for (unsigned i = 0; i < jobs->len; i++)
        file_job(listing, jobs->pdata[i]);
    for (int i = 0; i < SECTIONS; i++)
        g_array_sort(listing->sections[i], compare_rows);
    return true;
}

static bool fetch_partitions(struct showq_listing *listing, GError **error)
{
    const GPtrArray *views = nodes_fetch(listing->cli, (char *[]){NULL}, error);
    listing->partitions = arena_table(listing->cli->arena, g_str_hash, g_str_equal);
    for_each_pointer (const Waka__NodeView, view, views)
        g_hash_table_insert(listing->partitions, view->node->name, view->profile->partition);
    return views;
}

static json_t *section_json(struct cli *cli, const GArray *rows)
{
    json_t *list = json_array();
    for_each_item (const struct showq_row, row, rows) {
        const Waka__Job *job = row->job;
        json_t *item = json_pack("{s:s, s:s, s:s, s:I, s:I}", "id", job_label(job->id).text, "user",
                                 job->spec->user, "state", queue_state(cli, job->status), "procs",
                                 (json_int_t)job_size_held(job->spec, job->status).procs,
                                 "walltime_s", (json_int_t)job->spec->walltime_s);
        if (row->waiting) {
            json_object_set_new(item, "priority", json_integer(row->waiting->priority));
            json_object_set_new(item, "reason", json_text(row->waiting->text));
        } else if (job_has_ended(job->status)) {
            json_object_set_new(item, "outcome",
                                json_string(outcome_name(job_outcome(job->status))));
            json_object_set_new(item, "exit_status", json_integer(job->status->exit_status));
            json_object_set_new(item, "ended_s", json_integer(row->order));
        } else {
            json_object_set_new(item, "remaining_s", json_integer(row->order));
        }
        json_array_append_new(list, item);
    }
    return list;
}

static double expansion_factor(const Waka__JobSpec *spec, int64_t waited_until_s)
{
    return 1 + (double)(waited_until_s - spec->submitted_s) / (double)MAX(spec->walltime_s, 1);
}

static const char *qos_mark(const Waka__JobSpec *spec)
{
    return g_str_equal(spec->qos, "DEFAULT") ? "-" : spec->qos;
}

#define BRIEF_ROW "%-18s %8s %10s %5s %11s %20s%s%s\n"
#define ACTIVE_ROW "%-18s %1s %3.3s %6s %8s %2.2s %8s %8s %10s %5s %11s %20s\n"
#define ELIGIBLE_ROW "%-18s %10s %8s %2.2s %8s %8s %5s %11s %10s %20s\n"
#define COMPLETED_ROW "%-18s %1s %6s %2.2s %8s %8s %10s %5s %11s %20s\n"

static void print_heading(struct cli *cli, enum showq_section section, bool detailed)
{
    if (section == COMPLETED)
        cli_print(cli, COMPLETED_ROW, "JOBID", "S", "CCODE", "Q", "USERNAME", "GROUP", "MHOST",
                  "PROCS", "WALLTIME", "COMPLETIONTIME");
    else if (detailed && section == ACTIVE)
        cli_print(cli, ACTIVE_ROW, "JOBID", "S", "PAR", "EFFIC", "XFACTOR", "Q", "USERNAME",
                  "GROUP", "MHOST", "PROCS", "REMAINING", "STARTTIME");
    else if (detailed && section == ELIGIBLE)
        cli_print(cli, ELIGIBLE_ROW, "JOBID", "PRIORITY", "XFACTOR", "Q", "USERNAME", "GROUP",
                  "PROCS", "WCLIMIT", "CLASS", "SYSTEMQUEUETIME");
    else
        cli_print(cli, BRIEF_ROW, "JOBID", "USERNAME", "STATE", "PROCS",
                  section == ACTIVE ? "REMAINING" : "WCLIMIT",
                  section == ACTIVE ? "STARTTIME" : "QUEUETIME", detailed ? "  " : "",
                  detailed ? "REASON" : "");
    cli_print(cli, "\n");
}

static void print_completed(struct cli *cli, const Waka__Job *job)
{
    const Waka__JobStatus *status = job->status;
    cli_print(cli, COMPLETED_ROW, job_label(job->id).text, "C",
              arena_printf(cli->arena, "%d", status->exit_status), qos_mark(job->spec),
              job->spec->user, job->spec->group, status->n_shares ? status->shares[0]->node : "-",
              arena_printf(cli->arena, "%" PRIu64, job_size_held(job->spec, job->status).procs),
              queue_duration(cli, job_elapsed_s(status, cli->moment.now_s)),
              queue_date(cli, status->ended_s));
}

/* A run's use of its processors is reported only when it ends, so EFFIC is always blank. */
static void print_row(const struct showq_listing *listing, const struct showq_row *row,
                      enum showq_section section, bool detailed)
{
    struct cli *cli = listing->cli;
    const Waka__JobSpec *spec = row->job->spec;
    const Waka__JobStatus *status = row->job->status;
    bool starred = detailed && row->waiting && row->waiting->reason == REASON(BOOKED);
    const char *id =
        arena_printf(cli->arena, "%s%s", job_label(row->job->id).text, starred ? "*" : "");
    const char *state = queue_state(cli, status);
    const char *procs = arena_printf(cli->arena, "%" PRIu64, job_size(spec).procs);
    const char *time = queue_duration(cli, row->waiting ? spec->walltime_s : row->order);
    const char *date = queue_date(cli, row->waiting ? spec->submitted_s : status->started_s);
    const char *expansion =
        arena_printf(cli->arena, "%.1f",
                     expansion_factor(spec, row->waiting ? cli->moment.now_s : status->started_s));
    if (section == COMPLETED)
        print_completed(cli, row->job);
    else if (detailed && !row->waiting)
        cli_print(cli, ACTIVE_ROW, id, (char[]){*state, 0}, partition_of(listing, row->job) ?: "-",
                  "------", expansion, qos_mark(spec), spec->user, spec->group,
                  status->shares[0]->node, procs, time, date);
    else if (detailed && section == ELIGIBLE)
        cli_print(cli, ELIGIBLE_ROW, id,
                  arena_printf(cli->arena, "%" PRId64, row->waiting->priority), expansion,
                  qos_mark(spec), spec->user, spec->group, procs, time, spec->queue, date);
    else
        cli_print(cli, BRIEF_ROW, id, spec->user, state, procs, time, date, detailed ? "  " : "",
                  detailed ? row->waiting->text : "");
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_section(const struct showq_listing *listing, enum showq_section section,
                          bool detailed)
{
    struct cli *cli = listing->cli;
    const GArray *rows = listing->sections[section];
    const char *name = section_names[section];
    cli_print(cli, "\n%s jobs%.*s\n", name, 30 - (int)strlen(name), "------------------------");
    print_heading(cli, section, detailed);
    for_each_item (const struct showq_row, row, rows)
        print_row(listing, row, section, detailed);
    cli_print(cli, "\n%u %s job%s", rows->len, name, rows->len == 1 ? "" : "s");
    const Waka__WaitingPage *totals = listing->view.totals;
    if (section == ACTIVE)
        cli_print(cli,
                  "    %" PRIu64 " of %" PRIu64 " processors in use by local jobs (%.2f%%)\n"
                  "                 %u of %u nodes active (%.2f%%)",
                  totals->procs_used, totals->procs, percent(totals->procs_used, totals->procs),
                  totals->nodes_used, totals->nodes, percent(totals->nodes_used, totals->nodes));
    cli_print(cli, "\n");
}

static void print_job_xml(struct cli *cli, const struct showq_row *row)
{
    const Waka__JobSpec *spec = row->job->spec;
    const Waka__JobStatus *status = row->job->status;
    cli_print(cli, "<job");
    xml_print_attribute(cli, "JobID", "%s", job_label(row->job->id).text);
    xml_print_attribute(cli, "JobName", "%s", spec->name);
    xml_print_attribute(cli, "State", "%s", queue_state(cli, status));
    xml_print_attribute(cli, "User", "%s", spec->user);
    xml_print_attribute(cli, "Group", "%s", spec->group);
    xml_print_attribute(cli, "Account", "%s", spec->account);
    xml_print_attribute(cli, "Class", "%s", spec->queue);
    xml_print_attribute(cli, "ReqProcs", "%" PRIu64, job_size(spec).procs);
    xml_print_attribute(cli, "ReqAWDuration", "%" PRId64, spec->walltime_s);
    xml_print_attribute(cli, "SubmissionTime", "%" PRId64, spec->submitted_s);
    if (row->waiting) {
        xml_print_attribute(cli, "StartPriority", "%" PRId64, row->waiting->priority);
    } else if (status->n_shares) {
        xml_print_attribute(cli, "MasterHost", "%s", status->shares[0]->node);
        xml_print_attribute(cli, "StartTime", "%" PRId64, status->started_s);
        xml_print_attribute(cli, "AWDuration", "%" PRId64,
                            job_elapsed_s(status, cli->moment.now_s));
    }
    if (job_has_ended(status)) {
        xml_print_attribute(cli, "CompletionCode", "%d", status->exit_status);
        xml_print_attribute(cli, "CompletionTime", "%" PRId64, status->ended_s);
    }
    cli_print(cli, "/>");
}

static bool is_chosen(unsigned chosen, enum showq_section section)
{
    return chosen ? chosen >> section & 1 : section != COMPLETED;
}

static void print_xml(const struct showq_listing *listing, unsigned chosen)
{
    struct cli *cli = listing->cli;
    const Waka__WaitingPage *totals = listing->view.totals;
    cli_print(cli,
              "<Data><Object>queue</Object><cluster LocalActiveNodes=\"%u\" LocalUpNodes=\"%u\" "
              "LocalAllocProcs=\"%" PRIu64 "\" LocalUpProcs=\"%" PRIu64 "\" time=\"%" PRId64 "\"/>",
              totals->nodes_used, totals->nodes, totals->procs_used, totals->procs,
              cli->moment.now_s);
    for (enum showq_section section = 0; section < SECTIONS; section++) {
        const GArray *rows = listing->sections[section];
        if (!is_chosen(chosen, section))
            continue;
        cli_print(cli, "<queue count=\"%u\" option=\"%s\">", rows->len, section_names[section]);
        for_each_item (const struct showq_row, row, rows) {
            cli_scoped(for_row, cli);
            print_job_xml(for_row, row);
        }
        cli_print(cli, "</queue>");
    }
    cli_print(cli, "</Data>\n");
}

/* `chosen` has a bit for each section; none means all but the completed jobs, in brief. */
static bool show(struct showq_listing listing, unsigned chosen, GError **error)
{
    struct cli *cli = listing.cli;
    const char *where = listing.where;
    if (where && !credential_of(&(Waka__JobSpec)WAKA__JOB_SPEC__INIT, where))
        return fail_usage(
            error, "-w takes user=, group=, acct=, class= or qos= and a name, not '%s'", where);
    if (((chosen >> ACTIVE & 1 || listing.partition) && !fetch_partitions(&listing, error)) ||
        !fetch_listing(&listing, chosen >> COMPLETED & 1, error))
        return false;
    if (listing.as_xml) {
        print_xml(&listing, chosen);
        return true;
    }
    json_t *object = cli->json ? json_object() : NULL;
    unsigned total = 0;
    for (enum showq_section section = 0; section < SECTIONS; section++) {
        if (!is_chosen(chosen, section))
            continue;
        total += listing.sections[section]->len;
        if (object)
            json_object_set_new(object, section_names[section],
                                section_json(cli, listing.sections[section]));
        else
            print_section(&listing, section, chosen);
    }
    if (object)
        cli_print_json(cli, object);
    else
        cli_print(cli, "\nTotal jobs: %u\n", total);
    return true;
}

bool run_showq(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct showq_listing listing = {cli, option_value(arguments, "u"), option_value(arguments, "p"),
                                    option_value(arguments, "w"),
                                    .as_xml = option_given(arguments, "xml")};
    const char *reservation = option_value(arguments, "R");
    if (reservation && !(listing.reservations = list_reservations(cli, reservation, false, error)))
        return false;
    return show(listing,
                option_given(arguments, "r") << ACTIVE | option_given(arguments, "i") << ELIGIBLE |
                    option_given(arguments, "b") << BLOCKED |
                    option_given(arguments, "c") << COMPLETED,
                error);
}

bool run_blocked(struct cli *cli, const struct arguments *arguments, GError **error)
{
    return show((struct showq_listing){cli}, 1 << BLOCKED, error);
}
