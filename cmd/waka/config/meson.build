cli_sources += files('check.c', 'commands.c', 'files.c', 'plan.c', 'versions.c')
classic_names += ['changeparam', 'mschedctl', 'schedctl', 'showconfig']
