# Preloaded ahead of the sanitizers, and called before they are ready.
add_library(failing_allocator MODULE failing_allocator.c)
set_target_properties(failing_allocator PROPERTIES PREFIX "" C_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_include_directories(failing_allocator PRIVATE ${LUA_INCLUDE_DIRS})
target_compile_options(failing_allocator PRIVATE -fno-sanitize=all -ftls-model=initial-exec)
target_link_options(failing_allocator PRIVATE -fno-sanitize=all)
