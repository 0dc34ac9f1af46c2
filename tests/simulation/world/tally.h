/* Counts of what the seeds met with, which show that a campaign reached what it was meant to. */
#pragma once

/* Call before forking: the counts are shared with every child. */
void tally_open(void);

/* `what` must be a literal. */
void tally(const char *what);

void tally_print(void);
