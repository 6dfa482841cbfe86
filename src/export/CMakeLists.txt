target_sources(ip_host PRIVATE
  lanes.c lanes_notes.c lanes_side.c library.c otf2_files.c perfetto_samples.c perfetto_tracks.c proto.c spool.c
  sql.c stacks.c titles.c)
target_link_libraries(ip_host PUBLIC ${CMAKE_DL_LIBS})

# Has `macro` name the library for dlopen, with its major version.
function(ip_load_at_run_time macro library)
  get_filename_component(real ${library} REALPATH)
  get_filename_component(file ${real} NAME)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" versioned ${file})
  target_compile_definitions(ip_host PRIVATE ${macro}="${versioned}")
endfunction()

find_package(SQLite3 REQUIRED)
target_include_directories(ip_host SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
ip_load_at_run_time(SQLITE_LIBRARY ${SQLite3_LIBRARIES})

option(ITTPROF_OTF2 "Export OTF2, if its library is found" ON)
find_library(OTF2_LIBRARY NAMES libotf2.so libopen-trace-format2.so)
find_path(OTF2_INCLUDE otf2/otf2.h)
if(ITTPROF_OTF2 AND OTF2_LIBRARY AND OTF2_INCLUDE)
  file(STRINGS ${OTF2_INCLUDE}/otf2/OTF2_GeneralDefinitions.h otf2_is_new REGEX "define OTF2_VERSION_MAJOR +[3-9]")
endif()
if(otf2_is_new)
  target_sources(ip_host PRIVATE export_otf2.c)
  target_include_directories(ip_host SYSTEM PRIVATE ${OTF2_INCLUDE})
  ip_load_at_run_time(OTF2_LIBRARY ${OTF2_LIBRARY})
else()
  message(STATUS "Building without `export --format otf2`, which needs OTF2 3.0 or newer")
endif()
