# Answers find_package(qk) with the target qk::qk, wherever this folder has been put.
if(TARGET qk::qk)
  return()
endif()

get_filename_component(_qk_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(qk::qk SHARED IMPORTED)
set_property(TARGET qk::qk PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${_qk_prefix}/include")
if(WIN32)
  set_target_properties(qk::qk PROPERTIES IMPORTED_LOCATION "${_qk_prefix}/lib/qk.dll"
                                          IMPORTED_IMPLIB "${_qk_prefix}/lib/qk.lib")
elseif(APPLE)
  set_target_properties(qk::qk PROPERTIES IMPORTED_LOCATION "${_qk_prefix}/lib/libqk.dylib"
                                          IMPORTED_SONAME @rpath/libqk.dylib)
else()
  set_target_properties(qk::qk PROPERTIES IMPORTED_LOCATION "${_qk_prefix}/lib/libqk.so"
                                          IMPORTED_SONAME libqk.so)
endif()
unset(_qk_prefix)
