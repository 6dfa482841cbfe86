# find_package(ittprof) defines the target ittprof::ittprof, from an install prefix or a build folder.
if(NOT TARGET ittprof::ittprof)
  get_filename_component(_ittprof_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(ittprof::ittprof SHARED IMPORTED)
  set_target_properties(ittprof::ittprof PROPERTIES
    IMPORTED_LOCATION "${_ittprof_prefix}/lib/libittprof.so"
    INTERFACE_INCLUDE_DIRECTORIES "${_ittprof_prefix}/include")
  unset(_ittprof_prefix)
endif()
