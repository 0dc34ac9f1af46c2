sched_sources += files('requests.c')
