/* How much of one thing, such as a user's processors, is taken at each instant from now on.
 * A usage profile knows no policy. Spans are half-open. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum charge_kind {
    CHARGE_RUN,
    CHARGE_BOOKING,
    CHARGE_TURN, /* What is kept for a job that a limit holds back. */
};

struct charge {
    int64_t start_s;
    int64_t end_s;
    int64_t amount;
    enum charge_kind kind;
    const void *payer;
};

/* All zeros is an empty usage profile. */
struct usage_profile {
    bool declines; /* A charge counts its amount once for each second that it has left. */
    unsigned turn_count;
    int64_t sum; /* Of every charge at its greatest: the load never passes it. */

    /* Private. */
    GArray *charges;
    GArray *steps; /* Made from the charges when first needed. */
    bool has_steps;
    int64_t last_rise_s; /* After this the load only falls. */
};

void profile_reset(struct usage_profile *profile);
void profile_destroy(struct usage_profile *profile);

void profile_add(struct usage_profile *profile, struct charge charge);
void profile_remove_payer(struct usage_profile *profile, const void *payer);
void profile_remove_turns(struct usage_profile *profile);

/* What the charge counts at an instant within its span. */
static inline int64_t profile_weigh(const struct usage_profile *profile,
                                    const struct charge *charge, int64_t at_s)
{
    return profile->declines ? charge->amount * (charge->end_s - at_s) : charge->amount;
}

/* The load at an instant: all of it, or one kind. */
int64_t profile_load(struct usage_profile *profile, int64_t at_s);
int64_t profile_load_of(const struct usage_profile *profile, enum charge_kind kind, int64_t at_s);

/* The load of the runs that were charged no later than this payer's; 0 if it has none. */
int64_t profile_running_through(const struct usage_profile *profile, const void *payer,
                                int64_t at_s);

/* All charges of one kind, each at its start. */
int64_t profile_total_of(const struct usage_profile *profile, enum charge_kind kind);

/* Whether adding the charge would keep the load within `ceiling` throughout its span. If not,
 * `clash_s` is the first instant above it. */
bool profile_fits(struct usage_profile *profile, const struct charge *charge, int64_t ceiling,
                  int64_t *clash_s);

/* The first start, from the charge's own, at which it fits; or NEVER_S. */
int64_t profile_earliest(struct usage_profile *profile, struct charge charge, int64_t ceiling);

/* The greatest load within a span, and when that is. */
int64_t profile_peak(struct usage_profile *profile, int64_t start_s, int64_t end_s, int64_t *at_s);
