unit_tests += [['jobs', files('jobs.c'), [cli]]]
