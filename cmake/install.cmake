# The installed files find each other by relative paths, so any prefix works and may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(SGBL_INSTALL_LUADIR "${CMAKE_INSTALL_LIBDIR}/lua/5.4" CACHE STRING
    "Where the Lua module goes, under the prefix")
set(plugin_folder lib/sgbl)
set(share_folder "${CMAKE_INSTALL_DATADIR}/sgbl")
set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/sgbl")
set(pkgconfig_folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# Sets `result` to the way from one folder of the installation to another.
function(sgbl_way result from to)
  cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
  file(RELATIVE_PATH way "${from}" "${to}")
  set(${result} "${way}" PARENT_SCOPE)
endfunction()

sgbl_way(program_to_plugin "${CMAKE_INSTALL_BINDIR}" "${plugin_folder}")
sgbl_way(module_to_plugin "${SGBL_INSTALL_LUADIR}" "${plugin_folder}")
sgbl_way(program_to_share "${CMAKE_INSTALL_BINDIR}" "${share_folder}")
set_property(SOURCE src/cluster/launcher.c PROPERTY COMPILE_DEFINITIONS
             SGBL_PROGRAM_TO_PLUGIN="${program_to_plugin}"
             SGBL_MODULE_TO_PLUGIN="${module_to_plugin}")
set_property(SOURCE src/cli/shared_files.c PROPERTY COMPILE_DEFINITIONS
             SGBL_PROGRAM_TO_SHARE="${program_to_share}")

# Dependencies outside the system's folders, as in a conda environment, are still to be found.
set(system_folder "(/usr)?/lib")
set(run_path ${SGBL_DEPENDENCIES_LIBRARY_DIRS} ${LUA_LIBRARY_DIRS} ${READLINE_LIBRARY_DIRS}
             ${MPI_LIBRARY_DIRS})
list(FILTER run_path EXCLUDE REGEX "^${system_folder}")
list(REMOVE_DUPLICATES run_path)
foreach(target IN ITEMS sgbl sgbl_shared sgbl_module sgbl_mpi)
  if(TARGET ${target})
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${run_path})
  endif()
endforeach()

# The program and the module. The component `rock` is for the rockspec, which wants one folder.
if(SGBL_PROGRAM)
  install(TARGETS sgbl)
  configure_file(cmake/sgbl.1.in sgbl.1 @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/sgbl.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
endif()
install(TARGETS sgbl_module DESTINATION "${SGBL_INSTALL_LUADIR}")
install(TARGETS sgbl_module DESTINATION . COMPONENT rock EXCLUDE_FROM_ALL)
if(TARGET sgbl_mpi)
  install(TARGETS sgbl_mpi DESTINATION "${plugin_folder}")
  install(TARGETS sgbl_mpi DESTINATION . COMPONENT rock EXCLUDE_FROM_ALL)
endif()

# The C library, for find_package and for pkg-config.
set_target_properties(sgbl_shared PROPERTIES EXPORT_NAME sgbl)
set_target_properties(sgbl_static PROPERTIES EXPORT_NAME static)
foreach(kind IN ITEMS shared static)
  install(TARGETS sgbl_${kind} EXPORT sgbl-${kind} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT sgbl-${kind} NAMESPACE sgbl:: DESTINATION "${config_folder}"
          FILE sgbl-${kind}.cmake)
endforeach()
install(DIRECTORY include/sgbl TYPE INCLUDE)

list(JOIN dependency_modules " " dependency_names)
configure_file(cmake/sgbl-config.cmake.in sgbl-config.cmake @ONLY)
write_basic_package_version_file(sgbl-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/sgbl-config.cmake"
              "${PROJECT_BINARY_DIR}/sgbl-config-version.cmake" DESTINATION "${config_folder}")

sgbl_way(pkgconfig_to_headers "${pkgconfig_folder}" "${CMAKE_INSTALL_INCLUDEDIR}")
set(private_libraries ${SGBL_DEPENDENCIES_LDFLAGS})
list(FILTER private_libraries EXCLUDE REGEX "^-L${system_folder}")
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/sgbl.pc.in sgbl.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/sgbl.pc" DESTINATION "${pkgconfig_folder}")

# share/sgbl is laid out as the checkout is, so that the manual's paths and links hold there too.
install(FILES README.md CHANGELOG.md LICENSE NOTICE DESTINATION "${share_folder}")
install(DIRECTORY docs examples lua DESTINATION "${share_folder}"
        REGEX "/examples/(build|results)$" EXCLUDE)
file(GLOB scripts CONFIGURE_DEPENDS scripts/*.lua)
list(FILTER scripts EXCLUDE REGEX "/(pictures|reference)\\.lua$") # they write the manual
install(FILES ${scripts} DESTINATION "${share_folder}/scripts")
install(DIRECTORY scripts/lib DESTINATION "${share_folder}/scripts")

# The build tree has the same folders, as links that hold when it moves with the checkout.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/sgbl")
file(REAL_PATH "${PROJECT_BINARY_DIR}/share/sgbl" links)
foreach(name IN ITEMS docs examples lua scripts)
  file(REAL_PATH "${name}" folder)
  file(RELATIVE_PATH way "${links}" "${folder}")
  file(CREATE_LINK "${way}" "${links}/${name}" SYMBOLIC RESULT unused)
endforeach()
