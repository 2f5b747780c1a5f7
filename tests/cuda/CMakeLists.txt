# The test driver is compiled against NVIDIA's own header, from the oldest toolkit that is supported.
find_path(QPKG_CUDA_HEADERS cuda.h HINTS ${QPKG_TOOLCHAINS}/cuda11/include /usr/local/cuda/include)
if(NOT QPKG_CUDA_HEADERS)
  message(WARNING "The CUDA tests need cuda.h, and are not built: run ci/toolchains")
  return()
endif()
find_package(Threads REQUIRED)
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/../../kernels)
include_directories(${kernels} ${kernels}/include ../kernels)
include_directories(SYSTEM ${QPKG_CUDA_HEADERS})
add_compile_definitions(_DEFAULT_SOURCE)
add_compile_options(-ffp-contract=off)

# It has the real one's name, so a program that is linked to it finds it again by dlopen.
add_library(test_driver SHARED test_driver.c test_driver_kernels.c device_on_host.c)
set_target_properties(test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_link_libraries(test_driver PRIVATE Threads::Threads)

file(GLOB host_sources CONFIGURE_DEPENDS ${kernels}/cuda/*.c)
add_library(qk_cuda_host STATIC ${host_sources} empty_fatbin.c)
target_link_libraries(qk_cuda_host PUBLIC qk test_driver Threads::Threads m ${CMAKE_DL_LIBS})

add_executable(test_cuda_device_code test_device_code.c ../kernels/reference.c)
add_executable(test_cuda_converting test_converting.c sample_matrix.c ../kernels/reference.c
  ../kernels/element_reference.c ../kernels/scaled_reference.c)
add_executable(test_cuda_launching test_launching.c)
foreach(name cuda_device_code cuda_converting cuda_launching)
  target_link_libraries(test_${name} PRIVATE qk_cuda_host)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
