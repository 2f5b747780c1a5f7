# Builds RECIPES with QPKG in WORK, and publishes them to REGISTRY under a key that is thrown away.
function(qpkg)
  execute_process(COMMAND ${QPKG} --quiet ${ARGN} WORKING_DIRECTORY ${WORK}
                  RESULT_VARIABLE status OUTPUT_QUIET)
  if(NOT status EQUAL 0)
    file(REMOVE_RECURSE ${WORK} ${REGISTRY})
    message(FATAL_ERROR "`qpkg ${ARGV0}` failed")
  endif()
endfunction()

file(REMOVE_RECURSE ${WORK} ${REGISTRY})
file(MAKE_DIRECTORY ${WORK})
set(ENV{QPKG_HOME} ${WORK}/home)

qpkg(keygen builtin --no-password)
foreach(recipe IN LISTS RECIPES)
  # A prefix with no Python in it keeps the builder's own environments out of the build.
  qpkg(build ${recipe} --prefix none --sign builtin.key)
endforeach()
file(GLOB archives ${WORK}/dist/*.qpkg)
qpkg(repo init ${REGISTRY} --key builtin.key --root-key builtin.key --expires 36500)
qpkg(publish ${REGISTRY} ${archives} --key builtin.key)
file(REMOVE_RECURSE ${WORK})
