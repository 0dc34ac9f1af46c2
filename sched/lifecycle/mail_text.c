#include "sched/lifecycle/mail_text.h"

#include <inttypes.h>

#include "sched/model/array.h"
#include "sched/model/events.h"
#include "sched/model/job_checks.h"
#include "sched/model/outcome.h"
#include "sched/text/dates.h"
#include "sched/text/units.h"

/* Whether Waka, rather than the script, ended it. */
static bool was_aborted(const Waka__JobStatus *status)
{
    Waka__Outcome outcome = job_outcome(status);
    if (outcome != OUTCOME(FAILED))
        return outcome != OUTCOME(SUCCEEDED);
    return status->exit_status < 0 || (!status->array && *status->note);
}

/* NULL if the owner did not ask to hear of it. */
static const char *news_of(const struct job *job, const Waka__Event *event)
{
    const Waka__Mail *mail = job->spec->mail;
    if (event_is(event, EVENT_JOB_STARTED) || event_is(event, EVENT_JOB_ARRAY_STARTED))
        return mail->at_begin ? "has begun" : NULL;
    if (event_is(event, EVENT_JOB_REQUEUED))
        return mail->at_abort ? "was requeued" : NULL;
    if (!event_is(event, EVENT_JOB_COMPLETED) && !event_is(event, EVENT_JOB_ARRAY_COMPLETED))
        return NULL;
    bool failed = !job_has_succeeded(job->status);
    bool wanted = mail->at_end || (mail->at_failure && failed);
    if (was_aborted(job->status))
        return wanted || mail->at_abort ? "was aborted" : NULL;
    return !wanted ? NULL : failed ? "has failed" : "has ended";
}

/* On one line, so that nothing a user wrote begins a line. */
static void add_line(GString *text, const char *label, const char *value)
{
    g_autofree char *line = g_strdelimit(g_strndup(value, 800), "\r\n", ' ');
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    if (*valid)
        g_string_append_printf(text, "%s: %s\n", label, valid);
}

static void add_time(GString *text, const char *label, int64_t time_s, GTimeZone *zone)
{
    g_autofree char *date = time_s ? date_format_torque(time_s, zone) : NULL;
    add_line(text, label, date ?: "");
}

static void add_body(struct arena *arena, GString *text, const struct job *job, GTimeZone *zone)
{
    const Waka__JobStatus *status = job->status;
    add_line(text, "Job Name", job->spec->name);
    add_line(text, "First node", status->n_shares ? status->shares[0]->node : "");
    add_time(text, "Started", status->started_s, zone);
    if (status->array)
        add_line(text, "Members", array_progress_text(arena, status));
    if (job_has_ended(status)) {
        add_time(text, "Ended", status->ended_s, zone);
        add_line(text, "Outcome", outcome_name(job_outcome(status)));
        g_string_append_printf(text, "Exit_status=%d\n", status->exit_status);
    }
    if (job_has_ended(status) && status->usage) {
        g_autofree char *cpu = duration_format_hours((int64_t)status->usage->cpu_ms / 1000);
        g_autofree char *wall = duration_format_hours((int64_t)status->usage->wall_ms / 1000);
        g_string_append_printf(text,
                               "resources_used.cput=%s\nresources_used.mem=%" PRIu64 "kb\n"
                               "resources_used.walltime=%s\n",
                               cpu, status->usage->memory_peak_kb, wall);
    }
    add_line(text, "Note", status->note);
}

static char **recipients_of(struct arena *arena, const Waka__JobSpec *spec)
{
    char **recipients = arena_array(arena, char *, spec->mail->n_recipients + 2);
    recipients[0] = spec->user;
    for (size_t i = 0; i < spec->mail->n_recipients; i++)
        recipients[i] = spec->mail->recipients[i];
    return recipients;
}

const Waka__Letter *letter_about(struct arena *arena, const struct model *model, GTimeZone *zone,
                                 const Waka__Event *event)
{
    uint64_t id;
    if (!event_is_about_job(event) || !job_label_parse(event->subject, &id) || job_is_member(id))
        return NULL;
    const struct job *job = model_job(model, id);
    const char *news = job && job->spec->mail ? news_of(job, event) : NULL;
    if (!news)
        return NULL;
    Waka__Letter *letter = arena_message(arena, waka__letter);
    letter->user = job->spec->user;
    letter->recipients = recipients_of(arena, job->spec);
    letter->n_recipients = g_strv_length(letter->recipients);
    if (!job_check_mail_address(letter->recipients[0], NULL))
        return NULL;

    g_autofree char *to = g_strjoinv(",\n ", letter->recipients);
    const char *full_id = arena_printf(arena, "%s%s.%s", event->subject,
                                       job->spec->array ? "[]" : "", model->cluster->name);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "To: %s\nSubject: PBS JOB %s %s\nAuto-Submitted: auto-generated\n"
                    "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
                    "Content-Transfer-Encoding: 8bit\n\nPBS Job Id: %s\n",
                    to, full_id, news, full_id);
    add_body(arena, text, job, zone);
    letter->text = arena_keep(arena, g_string_free(text, false), g_free);
    return letter;
}
