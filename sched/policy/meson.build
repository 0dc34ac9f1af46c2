sched_sources += files('meter.c', 'quota_set.c', 'requests.c')
