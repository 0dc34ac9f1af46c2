/* Checks that a job which has just started took only what was free, and what it was admitted to.
 * It is slow and simple on purpose, and shares no code with the pass. */
#pragma once

#include "sched/model/model.h"
#include "sched/text/moment.h"

/* No processor, byte of memory, GPU or token that it holds is given out twice. */
bool check_capacity(const struct model *model, const struct job *job, GError **error);

/* A job that has just started has taken no token that is in use outside the cluster. */
bool check_outside_use(const struct model *model, const struct job *job, GError **error);

/* It neither is on reserved resources, nor will run into them, without admission; and it is
 * inside the reservation that it names. */
bool check_admission(const struct model *model, const struct job *job, struct moment moment,
                     GError **error);

/* When the booking falls due, it fits beside what still runs of all that the job holds. */
bool leaves_room_for(const struct model *model, const struct job *job,
                     const Waka__Booking *booking);
