# The Debian package, which the target `package` makes.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sgbl authors <maintainers@sgbl.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "stochastic-gradient and Bayesian learning, scripted in Lua")
set(CPACK_PACKAGE_DESCRIPTION [[
sgbl has arrays, restricted Boltzmann machines, optimizers, MCMC and
variational inference, topic models and Bayesian neural nets. It runs on a
CPU, on threads or over MPI.

This package holds the program, the module for Lua 5.4, the C library with
its headers, the manual, and scripts and examples to run or copy.]])
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/debian/stage.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, lua-argparse")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, curl, dataset-fashion-mnist, fonts-dejavu-core")
if(NETCDF_FOUND)
  string(REGEX REPLACE ".*\\.so\\.([0-9]+).*" "libnetcdf\\1" netcdf_package "${netcdf_library}")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", ${netcdf_package}")
endif()
if(TARGET sgbl_mpi)
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", openmpi-bin")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lua5.4, pkgconf")

get_target_property(soversion sgbl_shared SOVERSION)
file(CONFIGURE OUTPUT debian/shlibs CONTENT
     "libsgbl ${soversion} sgbl (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/debian/shlibs"
                                       "${PROJECT_BINARY_DIR}/debian/triggers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

include(CPack)
