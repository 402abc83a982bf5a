# Builds the C examples against an installed sgbl. Copy this file to start a project of your own.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(sgbl_examples LANGUAGES C)

find_package(sgbl 1.0 REQUIRED)

file(GLOB sources *.c)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE sgbl::sgbl m)
endforeach()
