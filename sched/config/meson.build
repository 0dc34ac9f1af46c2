sched_sources += files('config.c')
