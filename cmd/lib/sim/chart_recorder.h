/* Makes the chart of a simulation as it runs. */
#pragma once

#include "cmd/lib/chart/chart.h"
#include "sched/model/model.h"

struct recorder;

/* It lasts as long as the arena. */
struct recorder *recorder_new(struct arena *arena);

/* Call the first for each row that changes, and the second at the end of each second in which
 * anything happened. Both accept a NULL recorder. */
void recorder_see(struct recorder *recorder, struct key key);
void recorder_look(struct recorder *recorder, const struct model *model, struct moment moment);

/* Ends the recording, and prints it as chart_print_json() does. */
void recorder_print_json(struct recorder *recorder, struct json_t *head, FILE *out);
