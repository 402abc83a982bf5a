cmake_minimum_required(VERSION 3.25)
project(sgbl VERSION 0.1.0 LANGUAGES C)

option(SGBL_WERROR "Treat compiler warnings as errors" OFF)
option(SGBL_MPI "Build the MPI plug-in if Open MPI is found" ON)
set(SGBL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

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
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # For sgbl_will_write. Processors that lack the instruction skip it.
  add_compile_options(-mprfchw)
endif()
if(SGBL_WERROR)
  add_compile_options(-Werror)
endif()
if(SGBL_SANITIZE)
  add_compile_options(-fsanitize=${SGBL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SGBL_SANITIZE})
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(NUMERIC REQUIRED IMPORTED_TARGET openblas lapacke)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET zlib libzip jansson libmd)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)
pkg_check_modules(READLINE REQUIRED IMPORTED_TARGET readline)
include(cmake/embed.cmake)

# libsgbl: everything but the bindings, the prompt and the MPI plug-in.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/(bind|cli|mpi)/")
add_library(sgbl_library STATIC ${library_sources})
set_target_properties(sgbl_library PROPERTIES OUTPUT_NAME sgbl)
target_include_directories(sgbl_library PUBLIC include src)
target_link_libraries(sgbl_library PUBLIC PkgConfig::NUMERIC PkgConfig::FORMATS Threads::Threads m
                                          ${CMAKE_DL_LIBS})
set_source_files_properties(src/core/version.c PROPERTIES
                            COMPILE_DEFINITIONS SGBL_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS src/bind/*.c)
sgbl_embed_modules(embedded_source ${binding_sources})
add_library(sgbl_bindings OBJECT ${binding_sources} ${embedded_source})
target_include_directories(sgbl_bindings PUBLIC ${LUA_INCLUDE_DIRS})
target_link_libraries(sgbl_bindings PUBLIC sgbl_library)

# The stock interpreter has its own copy of Lua, so the module links none. It is never unloaded,
# because the pool's threads outlive lua_close.
add_library(sgbl_module MODULE)
set_target_properties(sgbl_module PROPERTIES OUTPUT_NAME sgbl PREFIX "")
target_link_libraries(sgbl_module PRIVATE sgbl_bindings)
target_link_options(sgbl_module PRIVATE -Wl,-z,nodelete)

file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(sgbl ${program_sources})
set_target_properties(sgbl PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(sgbl PRIVATE sgbl_bindings PkgConfig::LUA PkgConfig::READLINE)

# Only the plug-in links to MPI. It is loaded under a launcher, so other runs do not pay for it.
if(SGBL_MPI)
  pkg_check_modules(MPI IMPORTED_TARGET ompi-c)
endif()
if(SGBL_MPI AND MPI_FOUND)
  add_library(sgbl_mpi MODULE src/mpi/plugin.c)
  set_target_properties(sgbl_mpi PROPERTIES PREFIX "")
  target_include_directories(sgbl_mpi PRIVATE src)
  target_link_libraries(sgbl_mpi PRIVATE PkgConfig::MPI)
  add_dependencies(sgbl sgbl_mpi)
  add_dependencies(sgbl_module sgbl_mpi)
else()
  message(STATUS "Building without MPI: under mpirun, one process will run the whole job")
  file(REMOVE "${PROJECT_BINARY_DIR}/sgbl_mpi.so")
endif()

# Measures the processor for scripts/bench/rbm_limit.py.
add_executable(rbm_limit scripts/bench/rbm_limit.c)
target_compile_options(rbm_limit PRIVATE -march=native)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
