# Hides every symbol of a shared object but those named.
function(sgbl_export_only target)
  set(script "${PROJECT_BINARY_DIR}/${target}.map")
  list(JOIN ARGN ";\n  " names)
  file(CONFIGURE OUTPUT "${script}" CONTENT "{\nglobal:\n  @names@;\nlocal:\n  *;\n};\n" @ONLY)
  target_link_options(${target} PRIVATE "-Wl,--version-script=${script}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${script}")
endfunction()

# Hidden visibility is not enough: compilers export a function with target_clones regardless.
function(sgbl_export_public_functions target)
  file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/sgbl/*.h")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(names "")
  foreach(header IN LISTS headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "sgbl_[a-z0-9_]+" words "${text}")
    list(APPEND names ${words})
  endforeach()
  list(REMOVE_DUPLICATES names)
  # Some words are types, and some linkers refuse a name that nothing defines unless it is a pattern.
  list(TRANSFORM names REPLACE "^s" "[s]")
  sgbl_export_only(${target} ${names})
endfunction()
