# Publishes the archives in DISTS to REGISTRY with QPKG, under a key in WORK that is thrown away.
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
list(TRANSFORM DISTS APPEND /*.qpkg)
file(GLOB archives ${DISTS})
qpkg(sign ${archives} --key builtin.key)
qpkg(repo init ${REGISTRY} --key builtin.key --root-key builtin.key --expires 36500)
qpkg(publish ${REGISTRY} ${archives} --key builtin.key)
file(REMOVE_RECURSE ${WORK})
