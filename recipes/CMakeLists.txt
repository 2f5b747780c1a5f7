# The built-in registry: every recipe here, built and published by the qpkg that was just made.
set(registry ${PROJECT_BINARY_DIR}/share/qpkg/registry)
file(GLOB recipes CONFIGURE_DEPENDS */recipe.json)
file(GLOB_RECURSE ingredients CONFIGURE_DEPENDS *.py ${PROJECT_SOURCE_DIR}/kernels/*.[ch]
     ${PROJECT_SOURCE_DIR}/kernels/*.py)

add_custom_command(
  OUTPUT ${registry}/metadata/timestamp.json
  COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER}
          ${CMAKE_COMMAND} -DQPKG=$<TARGET_FILE:qpkg> "-DRECIPES=${recipes}" -DREGISTRY=${registry}
          -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work -P ${CMAKE_CURRENT_SOURCE_DIR}/builtin.cmake
  DEPENDS qpkg ${recipes} ${ingredients} builtin.cmake
  COMMENT "Making the built-in registry"
  VERBATIM)
add_custom_target(builtin_registry ALL DEPENDS ${registry}/metadata/timestamp.json)

# An earlier installation's registry has another root, and must not mix with this one.
install(CODE [[file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/qpkg/registry")]])
install(DIRECTORY ${registry} DESTINATION share/qpkg PATTERN .lock EXCLUDE)
