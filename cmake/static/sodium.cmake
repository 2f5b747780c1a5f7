# libsodium: what qpkg calls, with the SIMD versions among which it chooses at run time.
set(folder ${SOURCES}/libsodium/src/libsodium)
set(with_simd sodium/runtime.c crypto_generichash/*.c crypto_pwhash/scryptsalsa208sha256/*.c)
set(plain
    sodium/codecs.c sodium/core.c sodium/utils.c randombytes/randombytes.c randombytes/sysrandom/*.c
    crypto_auth/hmacsha256/*.c crypto_core/ed25519/ref10/*.c crypto_hash/*_cp.c crypto_verify/*.c
    crypto_sign/crypto_sign.c crypto_sign/ed25519/sign_ed25519.c crypto_sign/ed25519/keypair.c
    crypto_sign/ed25519/open.c crypto_sign/ed25519/sign.c)
# sodium_init names these, though qpkg uses none of them.
list(APPEND plain
     crypto_core/salsa/*.c crypto_onetimeauth/*poly1305.c crypto_onetimeauth/*donna.c
     crypto_pwhash/argon2-core.c crypto_pwhash/argon2-fill-block-ref.c crypto_pwhash/blake2b-long.c
     crypto_scalarmult/scalarmult_curve25519.c crypto_scalarmult/x25519_ref10.c
     crypto_stream/*chacha20_ref.c crypto_stream/stream_chacha20.c crypto_stream/salsa20_ref.c
     crypto_stream/stream_salsa20.c)
foreach(group with_simd plain)
  list(TRANSFORM ${group} PREPEND ${folder}/)
  file(GLOB_RECURSE ${group} ${${group}})
endforeach()
configure_file(${SOURCES}/libsodium/builds/msvc/version.h sodium/version.h COPYONLY)

add_library(sodium STATIC ${with_simd} ${plain})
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
  # Without HAVE_AVX_ASM it cannot learn that the system saves AVX registers, and leaves them unused.
  set_property(SOURCE ${with_simd} PROPERTY COMPILE_DEFINITIONS
      HAVE_CPUID HAVE_AVX_ASM HAVE_MMINTRIN_H HAVE_EMMINTRIN_H HAVE_PMMINTRIN_H HAVE_TMMINTRIN_H
      HAVE_SMMINTRIN_H HAVE_AVXINTRIN_H HAVE_AVX2INTRIN_H)
  # The sources name their instruction sets in pragmas that only GCC reads.
  foreach(instructions ssse3 sse4.1 avx2)
    string(REPLACE . "" suffix ${instructions})
    set_property(SOURCE ${folder}/crypto_generichash/blake2b/ref/blake2b-compress-${suffix}.c
                 PROPERTY COMPILE_OPTIONS -m${instructions})
  endforeach()
endif()

install(TARGETS sodium)
install(DIRECTORY ${folder}/include/ DESTINATION include FILES_MATCHING PATTERN *.h)
install(FILES ${PROJECT_BINARY_DIR}/sodium/version.h DESTINATION include/sodium)
