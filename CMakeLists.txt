cmake_minimum_required(VERSION 4.4)
project(ittprof VERSION 0.2.0 LANGUAGES C ASM
  DESCRIPTION "Profiler for software that speaks Intel's ITT API or XPTI")

# Cross compilers lag behind; docs/platforms.md says which will do.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "ittprof needs GCC 16, and ${CMAKE_C_COMPILER} is GCC ${CMAKE_C_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
  else() # the choice is the other project's, but a slow profiler is of no use to it
    add_compile_options(-O2)
  endif()
endif()
option(ITTPROF_WERROR "Make warnings errors" OFF)
option(ITTPROF_TESTS "Build the tests' programs; scripts/test sets this" OFF)
option(ITTPROF_PORTABLE "Build just the drop-in, from the sources that FreeBSD uses" OFF)
set(ITTPROF_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
endif()

if(ITTPROF_SANITIZE)
  add_compile_options(-fsanitize=${ITTPROF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ITTPROF_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)
if(ITTPROF_PORTABLE OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux") # just the drop-in
  add_subdirectory(src)
  return()
endif()
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
find_library(DEFLATE deflate REQUIRED)

add_subdirectory(src)
include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()
if(ITTPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
