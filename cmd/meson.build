subdir('wakad')
subdir('waka-agent')
subdir('waka')
