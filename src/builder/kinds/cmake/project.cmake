# Read after each project(): keeps the builder's paths out of what is made.
include_guard(GLOBAL)
get_filename_component(qpkg_work "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

if(APPLE)
  list(APPEND CMAKE_INSTALL_RPATH @loader_path)
else()
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN)
endif()

if(EXISTS "${qpkg_work}/paths.rsp")
  # Relative to the build folder, where Ninja runs the compilers: nvcc would split it at a space.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:@${qpkg_work}/paths.rsp>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=@../paths.rsp;${QPKG_CUDA_FLAGS}>")
elseif(NOT MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-ffile-prefix-map=${qpkg_work}=.>")
endif()

if(MSVC)
  add_link_options(/Brepro)
else()
  add_link_options(-s)
endif()
