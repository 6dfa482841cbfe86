# A cross build must not find this machine's MPI, so it has to name its own compiler wrapper.
if(CMAKE_CROSSCOMPILING AND NOT MPI_C_COMPILER)
  return()
endif()
find_package(MPI COMPONENTS C QUIET)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI, so no ittprof-mpi")
  return()
endif()

add_executable(ittprof-mpi main.c)
target_link_libraries(ittprof-mpi PRIVATE ip_cli MPI::MPI_C)
set_target_properties(ittprof-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ittprof-mpi DESTINATION bin COMPONENT mpi)
