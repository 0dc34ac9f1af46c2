sched_sources += files('formats.c', 'members.c', 'migrations.c', 'requests.c', 'steps.c')
