find_package(Threads REQUIRED)
set(CMAKE_C_VISIBILITY_PRESET default) # the tests look their own functions up by name

# Two libraries of one shape whose frames differ in size, to load in each other's place.
foreach(size 256 1024)
    add_library(unwind_plugin_${size} MODULE plugin.c)
    target_compile_definitions(unwind_plugin_${size} PRIVATE FRAME_SIZE=${size})
    target_compile_options(unwind_plugin_${size} PRIVATE -O2 -fomit-frame-pointer -fno-sanitize=all)
    target_link_options(unwind_plugin_${size} PRIVATE LINKER:--build-id)
endforeach()

foreach(name rows live paths garbage speed)
    add_executable(unwind_${name} ${name}.c)
    target_compile_options(unwind_${name} PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
    target_compile_definitions(unwind_${name} PRIVATE
        SMALL_PLUGIN="$<TARGET_FILE:unwind_plugin_256>" LARGE_PLUGIN="$<TARGET_FILE:unwind_plugin_1024>")
    target_link_libraries(unwind_${name} PRIVATE ip_unwind Threads::Threads ${CMAKE_DL_LIBS} rt)
    target_link_options(unwind_${name} PRIVATE LINKER:-z,now)
    add_dependencies(unwind_${name} unwind_plugin_256 unwind_plugin_1024)
    add_test(NAME unwind_${name} COMMAND unwind_${name})
    set_tests_properties(unwind_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
endforeach()
target_link_libraries(unwind_rows PRIVATE PkgConfig::DW elf)
# The promise about stack use holds for optimised code without instrumentation.
if(CMAKE_BUILD_TYPE MATCHES "Rel" AND NOT CMAKE_C_FLAGS MATCHES "sanitize|coverage")
    target_compile_definitions(unwind_paths PRIVATE STACK_LIMIT=1536)
endif()
