sched_sources += files('revocations.c', 'rotation.c')
