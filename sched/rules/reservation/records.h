/* The only writer of reservations, so that none changes without a recorded cause. */
#pragma once

#include "sched/model/draft.h"

#define RESERVATION_NAME_BYTES_MAX 64

/* `name.N`, where N is one above the highest in use. */
char *reservation_new_id(struct arena *arena, const struct model *model, const char *name);

/* By its id, or by a base name that no other has. Fails with NOT_FOUND or INVALID. */
const Waka__Reservation *reservation_find(const struct model *model, const char *name,
                                          GError **error);

/* Puts it, unless it is as it was, and records what it is now, unless that is recorded already. */
void reservation_put(struct draft *draft, const Waka__Reservation *reservation, const char *cause);

/* Deletes it and keeps its history. */
void reservation_retire(struct draft *draft, const Waka__Reservation *reservation,
                        const char *cause);

/* Adds to its history alone. */
void reservation_note(struct draft *draft, const char *id, const char *cause, const char *effect);

/* A copy to edit, which is empty if there is none. */
Waka__ReservationHistory reservation_history(const struct model *model, const char *id);

/* After retiring some: forgets all but the latest histories of those that have ended. */
void reservations_trim_histories(struct draft *draft);
