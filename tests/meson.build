subdir('unit')
subdir('upgrade')
