unit_tests += [['usage_profile', files('usage_profile.c'), [sched]]]
