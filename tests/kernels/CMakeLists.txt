function(add_kernel_test name)
  add_executable(test_${name} ${ARGN})
  target_compile_options(test_${name} PRIVATE -ffp-contract=off)
  target_link_libraries(test_${name} PRIVATE qk m ${CMAKE_DL_LIBS})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

add_kernel_test(kernels test_kernels.c trials_ieee.c trials_qtorch.c random.c reference.c)
add_kernel_test(long_blocks test_long_blocks.c random.c reference.c)
add_kernel_test(kernel_arguments test_arguments.c)
add_kernel_test(conversion_arguments test_conversion_arguments.c)

add_library(conversion_check OBJECT conversion_check.c element_reference.c guarded.c random.c
                                    random_formats.c reference.c scaled_reference.c)
target_compile_options(conversion_check PRIVATE -ffp-contract=off)
target_include_directories(conversion_check PRIVATE ../../kernels ../../kernels/include)
add_kernel_test(conversions test_conversions.c $<TARGET_OBJECTS:conversion_check>)
add_kernel_test(conversion_tables test_conversion_tables.c $<TARGET_OBJECTS:conversion_check>)

add_kernel_test(product_arguments test_product_arguments.c)
add_library(product_check OBJECT product_reference.c random_products.c)
target_compile_options(product_check PRIVATE -ffp-contract=off)
target_include_directories(product_check PRIVATE ../../kernels/include)
foreach(name products damaged_weights)
  add_kernel_test(${name} test_${name}.c $<TARGET_OBJECTS:product_check>
                  $<TARGET_OBJECTS:conversion_check>)
endforeach()

if(UNIX)
  add_kernel_test(kernel_threads test_threads.c random.c)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_kernel_test(kernel_pool test_pool.c pool/product.c)
  # test_pool.py builds and runs it. Here clang-tidy learns its flags.
  add_library(pool_parts OBJECT EXCLUDE_FROM_ALL pool/parts.c)
  target_include_directories(pool_parts PRIVATE ../../kernels ../../kernels/include)
endif()

# Other systems, and qemu, do not enforce a limit on the address space.
if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  add_kernel_test(product_memory test_product_memory.c)
endif()
