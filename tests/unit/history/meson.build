unit_tests += [['ended_jobs', files('ended_jobs.c'), [state]]]
