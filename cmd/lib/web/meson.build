page_table = custom_target(
  input: files(
    'index.html', 'icon.svg', 'style.css',
    'api.js', 'app.js', 'axis.js', 'details.js', 'dom.js', 'format.js', 'layout.js', 'overview.js',
    'paint.js', 'plot.js', 'report.js', 'steering.js', 'surface.js', 'tables.js', 'timeline.js',
    'toolbar.js', 'views.js',
  ),
  output: 'table.c',
  command: [find_program('embed'), '@INPUT@'],
  capture: true,
)
page_library = static_library('page', 'files.c', page_table, include_directories: root,
                              dependencies: glib)
page = declare_dependency(link_with: page_library)
