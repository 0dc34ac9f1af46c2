sched_sources += files('planner.c')
