subdir('bench')
subdir('unit')
subdir('upgrade')
