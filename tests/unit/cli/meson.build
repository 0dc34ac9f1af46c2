unit_tests += [['jobs', files('jobs.c'), [cli]]]
unit_tests += [['slurm-text', files('slurm_text.c'), [cli]]]
