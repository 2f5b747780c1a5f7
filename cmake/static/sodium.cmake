# libsodium, with the SIMD versions among which it chooses at run time.
set(folder ${SOURCES}/libsodium/src/libsodium)
file(GLOB_RECURSE sources ${folder}/*.c)
# Nothing that qpkg calls, or that sodium_init does, reaches these.
list(FILTER sources EXCLUDE REGEX "/libsodium/crypto_(aead|auth/hmacsha512|box|kdf|kx|secret|short)")
configure_file(${SOURCES}/libsodium/builds/msvc/version.h sodium/version.h COPYONLY)

add_library(sodium STATIC ${sources})
target_include_directories(sodium PRIVATE ${folder}/include/sodium ${PROJECT_BINARY_DIR}/sodium)
target_compile_options(sodium PRIVATE -fno-strict-aliasing -fno-strict-overflow)
target_compile_definitions(sodium PRIVATE
    CONFIGURED SODIUM_STATIC NATIVE_LITTLE_ENDIAN HAVE_TI_MODE HAVE_INLINE_ASM HAVE_ATOMIC_OPS)
if(NOT WIN32)
  target_compile_definitions(sodium PRIVATE
      HAVE_PTHREAD HAVE_WEAK_SYMBOLS HAVE_SYS_MMAN_H HAVE_MMAP HAVE_MLOCK HAVE_MADVISE HAVE_MPROTECT
      HAVE_POSIX_MEMALIGN HAVE_NANOSLEEP HAVE_GETPID)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_definitions(sodium PRIVATE
      HAVE_CPUID HAVE_MMINTRIN_H HAVE_EMMINTRIN_H HAVE_PMMINTRIN_H HAVE_TMMINTRIN_H HAVE_SMMINTRIN_H
      HAVE_AVXINTRIN_H HAVE_AVX2INTRIN_H)
  # This is how it learns that the system saves AVX registers. In other files the same setting
  # would ask for assembly that does not follow Windows' calling convention.
  set_source_files_properties(${folder}/sodium/runtime.c PROPERTIES COMPILE_DEFINITIONS HAVE_AVX_ASM)
  # The sources name their instruction sets in pragmas that only GCC reads.
  foreach(instructions ssse3 sse4.1 avx2)
    string(REPLACE . "" suffix ${instructions})
    set(files ${sources})
    list(FILTER files INCLUDE REGEX "-${suffix}\\.c$")
    set_source_files_properties(${files} PROPERTIES COMPILE_OPTIONS -m${instructions})
  endforeach()
endif()

install(TARGETS sodium)
install(DIRECTORY ${folder}/include/ DESTINATION include FILES_MATCHING PATTERN *.h)
install(FILES ${PROJECT_BINARY_DIR}/sodium/version.h DESTINATION include/sodium)
