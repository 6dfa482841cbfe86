# find_package(ittprof) defines ittprof::ittprof, the library, and ittprof::command,
# from an install prefix or a build folder.
if(NOT TARGET ittprof::ittprof)
  get_filename_component(_ittprof_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(ittprof::ittprof SHARED IMPORTED)
  set_target_properties(ittprof::ittprof PROPERTIES
    IMPORTED_LOCATION "${_ittprof_prefix}/lib/libittprof.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_ittprof_prefix}/include")
  add_executable(ittprof::command IMPORTED)
  set_target_properties(ittprof::command PROPERTIES IMPORTED_LOCATION "${_ittprof_prefix}/bin/ittprof")
  unset(_ittprof_prefix)
endif()
