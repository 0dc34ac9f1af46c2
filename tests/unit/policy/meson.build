unit_tests += [['usage_profile', files('usage_profile.c'), [sched]]]
unit_tests += [['usage', files('usage.c'), [sched]]]
