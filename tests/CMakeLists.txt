# Unit tests, which look inside the product. tests/test_unit.py runs them through CTest.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

foreach(name base format durations extents sort)
  add_executable(${name}_test unit/${name}_test.c)
  target_link_libraries(${name}_test PRIVATE ip_host PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()

add_subdirectory(unwind)

if(ITTPROF_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_reader fuzz/fuzz_reader.c)
  target_link_libraries(fuzz_reader PRIVATE ip_host)
  target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
endif()
