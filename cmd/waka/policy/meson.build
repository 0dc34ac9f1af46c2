cli_sources += files('commands.c', 'fairshare.c', 'priority.c', 'quota.c')
classic_names += ['qquota', 'setqos', 'setspri']
