cli_sources += files('commands.c', 'native.c', 'pbsnodes.c', 'requests.c')
classic_names += ['pbsnodes']
