# `qpkg build` compiles the packages. This holds their sources to the project's warnings.
add_library(package_sources OBJECT ${PROJECT_SOURCE_DIR}/recipes/qroll/roll.c
            ${PROJECT_SOURCE_DIR}/kernels/beam/nif.c ${PROJECT_SOURCE_DIR}/examples/quantize.c
            ${PROJECT_SOURCE_DIR}/examples/mxfp4.c ${PROJECT_SOURCE_DIR}/examples/matmul.c)
target_link_libraries(package_sources PRIVATE qk)

find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)
add_library(package_extension OBJECT extension/which.c)
target_link_libraries(package_extension PRIVATE Python3::Module)
