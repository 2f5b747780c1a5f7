cmake_minimum_required(VERSION 3.18)
project(torch_nif CXX)

add_library(torch_nif MODULE nif.cpp)
set_target_properties(torch_nif PROPERTIES PREFIX "" CXX_STANDARD 17)
target_include_directories(torch_nif PRIVATE "$ENV{ERTS_INCLUDE_DIR}" "$ENV{LIBTORCH_DIR}/include")
target_link_directories(torch_nif PRIVATE "$ENV{LIBTORCH_DIR}/lib")
target_link_libraries(torch_nif PRIVATE torch_cpu c10)
install(TARGETS torch_nif DESTINATION beam/torch_nif/priv)
