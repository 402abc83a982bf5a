# One program runs every target. scripts/fuzz links it to libFuzzer; any other build gives it a
# main that replays each target's seeds, which include the inputs of past findings.
option(SGBL_LIBFUZZER "Link tests/fuzz to libFuzzer, as scripts/fuzz does" OFF)
mark_as_advanced(SGBL_LIBFUZZER)

add_executable(fuzzer fuzzer.c)
target_link_libraries(fuzzer PRIVATE sgbl_bindings PkgConfig::LUA)
if(SGBL_LIBFUZZER)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  return()
endif()
target_sources(fuzzer PRIVATE replay.c)

file(GLOB targets CONFIGURE_DEPENDS targets/*.lua)
foreach(target IN LISTS targets)
  get_filename_component(name "${target}" NAME_WE)
  add_test(NAME fuzz/${name}
           COMMAND sh -c [["$0" tests/fuzz/prepare.lua "$2" "$3" && "$1" "$3"/corpus/*]]
                   $<TARGET_FILE:sgbl> $<TARGET_FILE:fuzzer> ${name}
                   "${CMAKE_CURRENT_BINARY_DIR}/${name}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(fuzz/${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "OPENBLAS_NUM_THREADS=1;SGBL_FUZZ_TARGET=${name}")
endforeach()
