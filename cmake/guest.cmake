# sgbl_guest.so, which the Python package loads. The host has an OpenBLAS of the same name, perhaps
# of another version, whose threads are not ours to set. So the guest holds a hidden copy.
find_library(STATIC_OPENBLAS libopenblas.a HINTS ${SGBL_DEPENDENCIES_LIBRARY_DIRS} REQUIRED)
set(private_blas "${STATIC_OPENBLAS}")
if(LAPACKE_FOUND)
  find_library(STATIC_LAPACKE liblapacke.a HINTS ${LAPACKE_LIBRARY_DIRS} REQUIRED)
  list(PREPEND private_blas "${STATIC_LAPACKE}")
endif()
set(shared_dependencies ${SGBL_DEPENDENCIES_LINK_LIBRARIES} ${LUA_LINK_LIBRARIES})
list(FILTER shared_dependencies EXCLUDE REGEX "/lib(openblas|lapacke)[^/]*$")

file(GLOB guest_sources CONFIGURE_DEPENDS src/guest/*.c)
add_library(sgbl_guest MODULE ${guest_sources} $<TARGET_OBJECTS:sgbl_bindings> ${library_objects}
            $<TARGET_OBJECTS:sgbl_catalog>)
set_target_properties(sgbl_guest PROPERTIES PREFIX "")
target_include_directories(sgbl_guest PRIVATE include src ${LUA_INCLUDE_DIRS})
target_link_libraries(sgbl_guest PRIVATE ${private_blas} ${shared_dependencies} -l:libgfortran.so.5
                      Threads::Threads m ${CMAKE_DL_LIBS})
target_link_options(sgbl_guest PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed
                    LINKER:--wrap=openblas_num_threads_env)
sgbl_export_only(sgbl_guest "sgbl_guest_*")

# The build tree holds the whole package, for PYTHONPATH=build/python.
set(package_folder "${PROJECT_BINARY_DIR}/python/sgbl")
set_target_properties(sgbl_guest PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package_folder}")
file(MAKE_DIRECTORY "${package_folder}")
file(GLOB package_files CONFIGURE_DEPENDS python/sgbl/*)
list(FILTER package_files EXCLUDE REGEX "/__pycache__$")
foreach(path IN LISTS package_files)
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK "${path}" "${package_folder}/${name}" SYMBOLIC)
endforeach()
