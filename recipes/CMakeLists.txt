# The built-in registry: every recipe here that is not of the catalogue, built and published by the
# qpkg that was just made.
set(registry ${PROJECT_BINARY_DIR}/share/qpkg/registry)
include(${PROJECT_SOURCE_DIR}/cmake/catalogue.cmake)
list(TRANSFORM builtin_recipes APPEND /recipe.json OUTPUT_VARIABLE recipes)
set(ingredients "")
foreach(folder IN LISTS builtin_recipes)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.py ${folder}/*.[ch])
  list(APPEND ingredients ${files})
endforeach()
foreach(ending [ch] cu py ex exs pc cmake)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.${ending})
  list(APPEND ingredients ${files})
endforeach()
include(cells.cmake)

# Builds a recipe into a folder of its own, so that cells build side by side. Adds that to `dists`.
function(add_archive recipe cell)
  get_filename_component(folder ${recipe} DIRECTORY)
  get_filename_component(name ${folder} NAME)
  set(dist ${CMAKE_CURRENT_BINARY_DIR}/${name}-${cell})
  if(NOT cell STREQUAL own)
    set(choice --cell ${cell})
  endif()
  # A prefix with no Python in it keeps the builder's own environments out of the build.
  add_custom_command(
    OUTPUT ${dist}.built
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${dist} ${dist}.built
    COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} QPKG_HOME=${dist}/home
            QPKG_TOOLCHAINS=${QPKG_TOOLCHAINS} QPKG_FATBIN_CACHE=${fatbin_cache}
            $<TARGET_FILE:qpkg> --quiet build ${recipe} ${choice} --prefix none --out ${dist}
    COMMAND ${CMAKE_COMMAND} -E touch ${dist}.built
    DEPENDS qpkg ${recipe} ${ingredients}
    COMMENT "Building ${name} for ${cell}"
    VERBATIM)
  set(dists ${dists} ${dist} PARENT_SCOPE)
endfunction()

set(dists "")
foreach(recipe IN LISTS recipes)
  file(STRINGS ${recipe} device_sources REGEX "\"device\":")
  file(STRINGS ${recipe} compiles_nothing REGEX "\"kind\": \"python\"")
  if(compiles_nothing)
    add_archive(${recipe} any)
    continue()
  endif()
  foreach(cell IN LISTS cells)
    if(device_sources OR NOT cell MATCHES -cuda)
      add_archive(${recipe} ${cell})
    endif()
  endforeach()
endforeach()
list(TRANSFORM dists APPEND .built OUTPUT_VARIABLE stamps)

add_custom_command(
  OUTPUT ${registry}/metadata/timestamp.json
  COMMAND ${CMAKE_COMMAND} -DQPKG=$<TARGET_FILE:qpkg> "-DDISTS=${dists}" -DREGISTRY=${registry}
          -DWORK=${CMAKE_CURRENT_BINARY_DIR}/work -P ${CMAKE_CURRENT_SOURCE_DIR}/builtin.cmake
  DEPENDS qpkg ${stamps} builtin.cmake
  COMMENT "Making the built-in registry"
  VERBATIM)
add_custom_target(builtin_registry ALL DEPENDS ${registry}/metadata/timestamp.json)

# An earlier installation's registry has another root, and must not mix with this one.
install(CODE [[file(REMOVE_RECURSE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/qpkg/registry")]])
install(DIRECTORY ${registry} DESTINATION share/qpkg PATTERN ".*" EXCLUDE)
