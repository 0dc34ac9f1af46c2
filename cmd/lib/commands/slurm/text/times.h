/* Durations and dates, as Slurm writes and reads them. Text is in the arena. A parser that fails
 * gives a usage error that says what form it wanted. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* squeue's `M:SS`, `H:MM:SS` or `D-HH:MM:SS`. */
const char *slurm_duration_short(struct arena *arena, int64_t duration_s);
/* `[D-]HH:MM:SS`. */
const char *slurm_duration(struct arena *arena, int64_t duration_s);
/* `MM:SS.mmm` under an hour, and otherwise as the last. */
const char *slurm_cpu_time(struct arena *arena, uint64_t cpu_ms);

/* Whether a walltime is one that Slurm shows as UNLIMITED. */
bool slurm_is_unlimited(int64_t walltime_s);

/* `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. `UNLIMITED`, `INFINITE` and `-1` are
 * DURATION_INFINITE_S. Nothing is rounded. */
bool slurm_duration_parse(const char *text, int64_t *duration_s, GError **error);

/* How this user's dates are written: by SLURM_TIME_FORMAT, in the zone of TZ or of this host. */
struct slurm_calendar {
    struct moment moment;
    const char *pattern; /* For strftime(), or `relative`. NULL: `2005-07-08T17:56:37`. */
};

/* Take it before the first request, which changes the zone of `cli` to the cluster's. */
struct slurm_calendar slurm_calendar(const struct cli *cli);

/* `absent`, such as `N/A` or `Unknown`, stands for a time of 0 or one too far off. */
const char *slurm_date(struct arena *arena, const struct slurm_calendar *calendar, int64_t time_s,
                       const char *absent);

/* What a date means whose day or year is left out. */
enum slurm_tense {
    SLURM_NEXT, /* The next such time. */
    SLURM_PAST, /* Today's, or this year's. */
};

/* `now[{+|-}COUNT[UNIT]]`; or a day, a time, or both. A day is `YYYY-MM-DD`, `MM/DD[/YY]`,
 * `MM.DD[.YY]`, `MMDD[YY]`, `today` or `tomorrow`. A time is `HH:MM[:SS][AM|PM]`, `midnight`,
 * `elevenses`, `noon`, `fika` or `teatime`. */
bool slurm_date_parse(const char *text, struct moment moment, enum slurm_tense tense,
                      int64_t *time_s, GError **error);
