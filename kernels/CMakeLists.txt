# The kernel library, for tests and for C programs. Packages are compiled by `qpkg build`.
cmake_minimum_required(VERSION 3.16)
project(qk LANGUAGES C)

find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS cpu/*.c matmul/*.c)
add_library(qk SHARED ${sources})
target_link_libraries(qk PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
target_include_directories(qk PUBLIC include PRIVATE .)
set_target_properties(qk PROPERTIES
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    C_EXTENSIONS OFF
    C_VISIBILITY_PRESET hidden)
# A fused multiply-add would round once where the formats round twice.
target_compile_options(qk PRIVATE -ffp-contract=off)
# This one check keeps every inlined argument of the loops in memory, and they then take minutes to
# compile.
if(QPKG_SANITIZE)
    set_source_files_properties(cpu/avx2.c cpu/avx512.c cpu/neon.c cpu/portable.c
        PROPERTIES COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()
if(WIN32)
    set_target_properties(qk PROPERTIES PREFIX "")
endif()
