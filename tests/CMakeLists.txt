pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB c_tests CONFIGURE_DEPENDS c/*_test.c)
foreach(source IN LISTS c_tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE sgbl_library PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

add_subdirectory(allocation)
add_subdirectory(kernels)

file(GLOB c_examples CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*.c")
foreach(source IN LISTS c_examples)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name}_example "${source}")
  target_link_libraries(${name}_example PRIVATE sgbl_shared m)
  add_test(NAME ${name}_example COMMAND ${name}_example)
endforeach()

# Sanitizers add symbols of their own.
if(NOT SGBL_SANITIZE)
  add_test(NAME c_api COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/api/check_c_api" "${PROJECT_BINARY_DIR}")
  add_test(NAME layers COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check_layers"
                               "${library_objects}" "$<TARGET_OBJECTS:sgbl_bindings>"
                               COMMAND_EXPAND_LISTS)
endif()

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/spec" spec/*_spec.lua)
if(SGBL_SANITIZE)
  # Nobody installs such a build, and ordinary programs cannot link to it.
  list(FILTER specs EXCLUDE REGEX "^install/")
  list(REMOVE_ITEM specs api_record_spec.lua) # the names are the same in every build
endif()
foreach(spec IN LISTS specs)
  string(REGEX REPLACE "\\.lua$" "" name "${spec}")
  add_test(NAME ${name} COMMAND sgbl tests/run.lua tests/spec/${spec}
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # busted exits with 0 when it finds nothing to run.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "(^|\n)0 successes / ")
endforeach()

get_property(all_tests DIRECTORY PROPERTY TESTS)
set_tests_properties(${all_tests} PROPERTIES TIMEOUT 600 ENVIRONMENT
                     "OPENBLAS_NUM_THREADS=1;SGBL_PROGRAM=$<TARGET_FILE:sgbl>")
if(SGBL_GUEST AND SGBL_TEST_PYTHON AND NOT SGBL_SANITIZE)
  add_test(NAME python COMMAND "${SGBL_TEST_PYTHON}" -m pytest --quiet tests/python
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;SGBL_PROGRAM=$<TARGET_FILE:sgbl>")
endif()
if(SGBL_SANITIZE)
  # These reach the kernels with odd sizes and storages: see cmake/simd.cmake.
  set_property(TEST array_misuse_spec misuse_spec models/misuse_spec models/hard_designs_spec
               APPEND PROPERTY ENVIRONMENT SGBL_KERNEL=portable)
endif()
# Their time goes to many steps of code that shorter tests reach too. CI runs them only unsanitized.
set_property(TEST documentation_spec example_scripts_spec figure_scripts_spec manual_spec
                  models/guards_spec rbm_annealing_spec rbm_clusters_spec rbm_defaults_spec
                  rbm_invariance_spec snep_spec
             PROPERTY LABELS long)
add_subdirectory(fuzz)
