cli_sources += files('commands.c', 'outlook.c', 'ranked.c', 'showq.c', 'why.c')
classic_names += ['checkjob', 'checknode', 'runjob', 'showbf', 'showq', 'showstart']
