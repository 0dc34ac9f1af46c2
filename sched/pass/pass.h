/* One scheduling pass. It leaves a verdict on every waiting job's ticket and tentative visits on
 * the site; both last until the pass is freed. */
#pragma once

#include "sched/pass/place.h"

/* Called as a job's turn comes, with the site as that job finds it. */
struct watcher {
    uint64_t job;
    void (*look)(void *data, struct site *site, const struct ticket *ticket);
    void *data;
};

struct preemption {
    const struct ticket *preemptor;
    struct ticket *victim;
};

struct pass {
    struct roster *roster;
    struct site *site;
    const struct config *config;
    int64_t now_s;
    int64_t deadline_s;      /* When time alone could change the outcome. */
    int64_t firm_deadline_s; /* The same, if priorities did not drift. */
    struct watcher watcher;

    GPtrArray *order;    /* Every queued ticket, first to last. */
    GPtrArray *started;  /* Or resumed; in order. */
    GPtrArray *blocked;  /* Those that were booked, and the first that was not in each pool. */
    GPtrArray *backfill; /* Those that wait for the backfill policy to choose among them. */
    GArray *preemptions; /* Of struct preemption. */
    int64_t backfill_tries;
    int64_t steps;             /* That placement took. */
    GArray *parts;             /* The placement last found. */
    GHashTable *spent_by_user; /* See effort.h. */
};

struct pass *pass_run(struct roster *roster, struct moment moment, struct watcher watcher);
void pass_free(struct pass *pass);

/* planner.c: the pass as of now, which is run again only if need be or if there is a watcher. It
 * lasts until the next call of the planner's. */
struct planner;
struct pass *planner_look(struct planner *planner, struct moment moment,
                          const struct watcher *watcher);

static inline bool may_start_jobs(const struct model *model)
{
    return !model->config->starts_no_jobs && !*model->cluster->paused_by &&
           !model->cluster->recovery;
}

/* For a walk down a list of tickets. In order of priority they lie all over memory, and waiting for
 * each in turn would take most of a pass. */
static inline struct ticket *ticket_at(const GPtrArray *tickets, unsigned index)
{
    const char *ahead = tickets->pdata[MIN(index + 12, tickets->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct ticket) + 63; offset += 64)
        __builtin_prefetch(ahead + offset);
    const struct ticket *nearer = tickets->pdata[MIN(index + 6, tickets->len - 1)];
    for (size_t offset = 0; offset < sizeof(struct shape) + sizeof(struct chunk) + 63; offset += 64)
        __builtin_prefetch((const char *)nearer->shape + offset);
    return tickets->pdata[index];
}

/* plan.c: what the pass wants done, to unref; NULL if nothing. */
const Waka__Plan *pass_plan(const struct pass *pass);
Waka__Action *action_to_start(const struct site *site, const struct visit *visit,
                              struct arena *arena);

/* commit.c */
uint64_t rules_fingerprint(const struct model *model);
uint32_t action_fingerprint(const struct model *model, const Waka__JobSpec *spec,
                            Waka__Share *const *shares, size_t share_count);

/* The steps, which the files of the pass share. */

/* order.c */
void order_queue(struct pass *pass);
/* For a job that is not queued. */
void rank_ticket(const struct pass *pass, struct ticket *ticket);

/* turn.c */
bool is_eligible(struct pass *pass, struct ticket *ticket);
bool within_limits(struct pass *pass, struct ticket *ticket, enum hardness hardness);
/* A quick test, which lets through some jobs that the search then finds no place for. */
bool could_ever_run(const struct site *site, const struct ticket *ticket);
bool fits_now(struct pass *pass, struct ticket *ticket, const struct nodeset *among);
/* These act on pass->parts. */
void start_job(struct pass *pass, struct ticket *ticket);
void hold_place(struct pass *pass, struct ticket *ticket, enum visit_kind kind, struct span span);
void book_at(struct pass *pass, struct ticket *ticket, int64_t start_s);
/* False if the job gets no booking. */
bool book(struct pass *pass, struct ticket *ticket);
void take_turn(struct pass *pass, struct ticket *ticket);
void note_blocked(struct pass *pass, struct ticket *ticket);
void note_deadline(struct pass *pass, int64_t at_s);

/* backfill.c */
void backfill_job(struct pass *pass, struct ticket *ticket, enum hardness hardness);
void backfill_chosen(struct pass *pass);
void backfill_to_hard_limits(struct pass *pass);

/* preempt.c. The first changes nothing but pass->parts. */
bool could_preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among);
bool preempt(struct pass *pass, struct ticket *ticket, const struct nodeset *among);
struct span preemptor_span(const struct pass *pass, const struct ticket *ticket);

/* resume.c */
void hold_for_suspended(struct pass *pass);
void resume_suspended(struct pass *pass);
