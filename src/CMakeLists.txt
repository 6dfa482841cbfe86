set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT ITTPROF_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
endif()

string(REGEX MATCH "^(x86_64|amd64|AMD64)$" x86_64 "${CMAKE_SYSTEM_PROCESSOR}")

# How all of the product, and the tests that look inside it, are compiled.
add_library(ip_flags INTERFACE)
target_include_directories(ip_flags INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(ip_flags INTERFACE _GNU_SOURCE ITTPROF_VERSION="${PROJECT_VERSION}")
target_compile_options(ip_flags INTERFACE
  -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers -fno-plt
  $<$<BOOL:${ITTPROF_WERROR}>:-Werror>
  $<$<BOOL:${x86_64}>:-mcx16>)

if(x86_64 AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # By default GCC clears and copies an event with `rep`, which takes longer to start than the job does.
  target_compile_options(ip_flags INTERFACE
    -mmemset-strategy=vector_loop:256:noalign,libcall:-1:noalign
    -mmemcpy-strategy=vector_loop:256:noalign,libcall:-1:noalign)
endif()

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # A cross compiler does not look where the host keeps this header, and should not see the host's others.
  pkg_get_variable(xxhash_folder libxxhash includedir)
  configure_file(${xxhash_folder}/xxhash.h ${PROJECT_BINARY_DIR}/xxhash/xxhash.h COPYONLY)
  target_include_directories(ip_flags SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/xxhash)
else()
  target_include_directories(ip_flags INTERFACE ${XXHASH_INCLUDE_DIRS})
endif()

# A part is a set of sources. A static one gives a program only the files that it calls.
function(ip_part name type)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(ip_${name} ${type} ${sources})
  target_link_libraries(ip_${name} PUBLIC ip_flags)
endfunction()

# A library that is loaded into other programs: bound at once, never unloaded, and needing only libc.
function(ip_guest_library name)
  add_library(${name} SHARED ${ARGN})
  target_link_libraries(${name} PRIVATE ip_flags)
  if(NOT WIN32)
    target_link_options(${name} PRIVATE -Wl,-z,now,-z,nodelete $<$<PLATFORM_ID:Linux>:-Wl,--exclude-libs,ALL>)
  endif()
endfunction()

if(WIN32)
  set(system os/windows/*.c)
elseif(ITTPROF_PORTABLE OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(system os/posix/*.c os/portable/*.c)
else()
  set(system os/posix/*.c os/linux/*.[cS] os/*.c run/*.c)
  set(whole_product ON)
endif()
ip_part(common STATIC base/*.c os/clock.c os/file.c os/warn.c ${system} format/*.c pairing/*.c lines/*.c)
ip_part(guest OBJECT recorder/*.c sources/itt/*.c sources/jit/jit.c)

file(GLOB refcol_sources CONFIGURE_DEPENDS refcol/*.c)
ip_guest_library(ittnotify_refcol ${refcol_sources} sources/jit/agent.c)
target_link_libraries(ittnotify_refcol PRIVATE ip_guest ip_common)
if(WIN32)
  include(os/windows/build.cmake)
else()
  target_link_options(ittnotify_refcol PRIVATE -Wl,-Bsymbolic)
endif()
if(NOT whole_product)
  if(NOT WIN32)
    target_link_options(ittnotify_refcol PRIVATE -pthread)
  endif()
  install(TARGETS ittnotify_refcol RUNTIME LIBRARY ARCHIVE EXCLUDE_FROM_ALL)
  return()
endif()

ip_part(store OBJECT store/*.c)
ip_part(unwind OBJECT unwind/*.c)
ip_part(sources OBJECT sources/sampler/*.c sources/heap/*.c sources/xpti/*.c sources/tracepoint/*.c)
ip_part(host STATIC host/output.c host/pool.c host/set.c host/sort.c host/trie.c host/progress.c host/terminal.c reader/*.c analysis/*.c export/export*.c)
target_link_libraries(ip_host PUBLIC ip_common PkgConfig::DW ${DEFLATE} stdc++ pthread m)
target_sources(ip_host INTERFACE host/host.c) # the allocator, which the common part calls too

ip_guest_library(ittprof-runtime)
target_link_libraries(ittprof-runtime PRIVATE ip_guest ip_store ip_sources ip_unwind ip_common)
set_target_properties(ittprof-runtime PROPERTIES OUTPUT_NAME ittprof)

ip_guest_library(ittprof-jit sources/jit/agent.c)
ip_guest_library(ittprof-preload preload/preload.c preload/syscall.S)
target_link_libraries(ittprof-jit PRIVATE ittprof-runtime)
target_link_libraries(ittprof-preload PRIVATE ittprof-runtime)
set_target_properties(ittprof-jit ittprof-preload PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/ittprof INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(ip_cli STATIC ${cli_sources})
target_link_libraries(ip_cli PUBLIC ip_host)
add_executable(ittprof cli/main.c)
target_link_libraries(ittprof PRIVATE ip_cli)

foreach(folder cli dispatcher export mpi preload view)
  add_subdirectory(${folder})
endforeach()
