cli_sources += files('chart.c', 'command.c', 'outlook.c', 'recorder.c', 'report.c', 'terminal.c')
cli_dependencies += [libm, page]
