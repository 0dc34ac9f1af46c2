/* Takes every stage (stages/stage.h) through one of its steps. The first failure stops the rest. */
#pragma once

#include "cmd/waka-supervisor/stages/stage.h"

bool stages_make(struct run_context *run, struct result *result);
bool stages_prepare(const struct run_context *run, struct owner_ids owner, struct result *result);
bool stages_enter(const struct run_context *run, struct result *result);
/* Does nothing unless the agent has left other processors for the run. */
void stages_move(const struct run_context *run);
void stages_finish(const struct run_context *run, struct result *result);
void stages_remove(const struct run_context *run);
