sched_sources += files('revocations.c')
