/* Suspended jobs: what they still hold, and when they get their processors back. */
#pragma once

#include "sched/pass/pass.h"

/* Before any queued job has its turn, and after all have. */
void resume_hold_places(struct pass *pass);
void resume_jobs(struct pass *pass);
