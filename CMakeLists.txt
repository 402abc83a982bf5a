cmake_minimum_required(VERSION 3.25)
project(sgbl VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "Stochastic-gradient and Bayesian learning on a CPU, scripted in Lua")

option(SGBL_PROGRAM "Build the sgbl program, which links readline" ON)
option(SGBL_WERROR "Treat compiler warnings as errors" OFF)
option(SGBL_MPI "Build the MPI plug-in if Open MPI is found" ON)
option(SGBL_GUEST "Build the library that the Python package loads" OFF)
set(SGBL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(SGBL_SANITIZE_WIDE "Let AddressSanitizer check the kernels' AVX2 versions too" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Never -ffast-math: loading such a module flushes the host's subnormals to zero.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -fno-math-errno -fno-trapping-math -fno-semantic-interposition -fopenmp-simd)
add_compile_definitions(_GNU_SOURCE)
if(SGBL_WERROR)
  add_compile_options(-Werror)
endif()
if(SGBL_SANITIZE)
  add_compile_options(-fsanitize=${SGBL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SGBL_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
set(dependency_modules openblas lapacke zlib libzip jansson libmd icu-uc)
# Debian packages LAPACKE apart. Elsewhere, as on conda-forge, it is inside OpenBLAS.
pkg_check_modules(LAPACKE QUIET lapacke)
if(NOT LAPACKE_FOUND)
  list(REMOVE_ITEM dependency_modules lapacke)
endif()
pkg_check_modules(SGBL_DEPENDENCIES REQUIRED IMPORTED_TARGET ${dependency_modules})
find_path(LAPACKE_HEADER_DIR lapacke.h HINTS ${SGBL_DEPENDENCIES_INCLUDE_DIRS} REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
# The module needs only Lua's headers, and LuaRocks says where they are.
if(SGBL_PROGRAM OR SGBL_GUEST OR NOT LUA_INCLUDE_DIRS)
  pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua)
  if(NOT LUA_VERSION MATCHES "^5\\.4")
    message(FATAL_ERROR "sgbl needs Lua 5.4, but pkg-config found ${LUA_VERSION}")
  endif()
endif()
# libnetcdf is not linked, but loaded when a file needs it.
pkg_check_modules(NETCDF netcdf)
set(absent_sources "^$")
if(NETCDF_FOUND)
  list(GET NETCDF_LINK_LIBRARIES 0 netcdf_library)
  file(REAL_PATH "${netcdf_library}" netcdf_library)
  set_source_files_properties(src/io/netcdf.c PROPERTIES INCLUDE_DIRECTORIES "${NETCDF_INCLUDEDIR}"
                              COMPILE_DEFINITIONS SGBL_NETCDF_LIBRARY="${netcdf_library}")
else()
  message(STATUS "Building without libnetcdf: sgbl.save will not write .nc files")
  set(absent_sources "/io/netcdf\\.c$")
endif()
include(cmake/catalog.cmake)
include(cmake/embed.cmake)
include(cmake/exports.cmake)
include(cmake/simd.cmake)

# libsgbl: everything but the bindings, the prompt and the MPI plug-in. It is compiled once for both
# libraries, and exports only what the headers of include/sgbl/ declare.
set(library_dependencies PkgConfig::SGBL_DEPENDENCIES Threads::Threads m ${CMAKE_DL_LIBS})
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/(bind|cli|guest|mpi)/|${absent_sources}")
add_library(sgbl_objects OBJECT ${library_sources})
set_target_properties(sgbl_objects PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(sgbl_objects PRIVATE include src)
target_include_directories(sgbl_objects SYSTEM PRIVATE "${RANDOM123_INCLUDE_DIR}")
target_link_libraries(sgbl_objects PRIVATE ${library_dependencies})
set_source_files_properties(src/core/version.c PROPERTIES
                            COMPILE_DEFINITIONS SGBL_VERSION="${PROJECT_VERSION}")
sgbl_add_wide_versions(sgbl_objects library_objects)
list(APPEND library_objects $<TARGET_OBJECTS:sgbl_objects>)

# The lists of records span the layers, so they stand apart from them.
add_library(sgbl_catalog OBJECT "${catalog_source}")
set_target_properties(sgbl_catalog PROPERTIES C_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sgbl_catalog PRIVATE include src)

add_library(sgbl_static STATIC ${library_objects} $<TARGET_OBJECTS:sgbl_catalog>)
add_library(sgbl_shared SHARED ${library_objects} $<TARGET_OBJECTS:sgbl_catalog>)
foreach(library IN ITEMS sgbl_static sgbl_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sgbl)
  target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${library} PRIVATE ${library_dependencies})
endforeach()
# A new field in a public struct raises SOVERSION, though not the major version: see docs/c_api.md.
set_target_properties(sgbl_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 2)
# Shared objects that hold the thread pool are never unloaded, since its threads never end.
target_link_options(sgbl_shared PRIVATE LINKER:-z,nodelete)

# The static library with its private headers, for the bindings and the tests.
add_library(sgbl_library INTERFACE)
target_include_directories(sgbl_library INTERFACE src)
target_link_libraries(sgbl_library INTERFACE sgbl_static ${library_dependencies})

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS src/bind/*.c)
list(FILTER binding_sources EXCLUDE REGEX "${absent_sources}")
sgbl_embed_modules(embedded_source ${binding_sources})
add_library(sgbl_bindings OBJECT ${binding_sources} ${embedded_source})
target_include_directories(sgbl_bindings PUBLIC ${LUA_INCLUDE_DIRS})
target_link_libraries(sgbl_bindings PUBLIC sgbl_library)
target_compile_options(sgbl_bindings PRIVATE -fno-plt) # a small call is mostly calls into Lua

# The stock interpreter has its own copy of Lua, so the module links none.
add_library(sgbl_module MODULE)
set_target_properties(sgbl_module PROPERTIES OUTPUT_NAME sgbl PREFIX "")
target_link_libraries(sgbl_module PRIVATE sgbl_bindings)
target_link_options(sgbl_module PRIVATE LINKER:-z,nodelete)
sgbl_export_only(sgbl_module luaopen_sgbl)

if(SGBL_PROGRAM)
  pkg_check_modules(READLINE REQUIRED IMPORTED_TARGET readline)
  file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c)
  add_executable(sgbl ${program_sources})
  target_link_libraries(sgbl PRIVATE sgbl_bindings PkgConfig::LUA PkgConfig::READLINE)
endif()

if(SGBL_GUEST)
  include(cmake/guest.cmake)
endif()

# Only the plug-in links to MPI. It is loaded under a launcher, so other runs do not pay for it.
if(SGBL_MPI)
  pkg_check_modules(MPI IMPORTED_TARGET ompi-c)
endif()
if(SGBL_MPI AND MPI_FOUND)
  add_library(sgbl_mpi MODULE src/mpi/plugin.c)
  set_target_properties(sgbl_mpi PROPERTIES PREFIX "")
  target_include_directories(sgbl_mpi PRIVATE src)
  target_link_libraries(sgbl_mpi PRIVATE PkgConfig::MPI)
  add_dependencies(sgbl_module sgbl_mpi)
  if(SGBL_PROGRAM)
    add_dependencies(sgbl sgbl_mpi)
  endif()
else()
  message(STATUS "Building without MPI: under mpirun, one process will run the whole job")
  file(REMOVE "${PROJECT_BINARY_DIR}/sgbl_mpi.so")
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)

# Measures the processor for scripts/bench/rbm_limit.py, which builds it.
add_executable(rbm_limit EXCLUDE_FROM_ALL scripts/bench/rbm_limit.c)
target_compile_options(rbm_limit PRIVATE -march=native)

pkg_check_modules(CMOCKA QUIET cmocka)
option(BUILD_TESTING "Build the tests (default: if cmocka is found)" ${CMOCKA_FOUND})
if(BUILD_TESTING AND SGBL_PROGRAM)
  enable_testing()
  add_subdirectory(tests)
endif()
