sched_sources += files('fitness.c', 'orders.c', 'presence.c', 'requests.c', 'runs.c', 'sisters.c')
