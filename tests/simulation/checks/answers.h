/* Holds what users are told against the history. */
#pragma once

#include "waka.pb-c.h"

/* Call when a request is first sent, and give the result to answers_check(). */
uint64_t answers_horizon(void);

/* A final reply. */
void answers_check(const Waka__Request *request, uint64_t horizon, const Waka__Reply *reply);

/* At the end: nothing that was refused has taken effect since. */
void answers_end(void);
