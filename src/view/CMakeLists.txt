# The page's sources become one HTML file, and that becomes part of the command.
# The scripts are modules, in an order in which each comes after those that it imports.
set(scripts data.js units.js dom.js state.js table.js stacks.js flame.js profile.js tasks.js
  notes.js plot.js threads.js counters.js tables.js ranks.js answer.js main.js)
set(page ${CMAKE_CURRENT_BINARY_DIR}/bundle.html)
add_custom_command(OUTPUT ${page} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSCRIPTS=${scripts}" -DPAGE=${page} -P bundle.cmake
  DEPENDS bundle.cmake page.html page.css ${scripts})

add_library(ip_view STATIC page.c)
target_link_libraries(ip_view PRIVATE ip_flags)
target_compile_options(ip_view PRIVATE --embed-dir=${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(page.c PROPERTIES OBJECT_DEPENDS ${page})
target_link_libraries(ip_cli PUBLIC ip_view m)
