# A toolchain file: compiles for QPKG_TARGET with the zig that ci/toolchains fetches.
#
#     cmake --toolchain cmake/zig.cmake -DQPKG_TARGET=windows-x86_64 -DQPKG_ZIG=.../bin/zig
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES QPKG_TARGET QPKG_ZIG)

if(QPKG_TARGET STREQUAL windows-x86_64)
  set(CMAKE_SYSTEM_NAME Windows)
  set(zig_target x86_64-windows-gnu)
elseif(QPKG_TARGET MATCHES "^linux-(x86_64|aarch64)$")
  set(CMAKE_SYSTEM_NAME Linux)
  set(zig_target ${CMAKE_MATCH_1}-linux-gnu.2.17)
  # What distributions' compilers do unasked, and zig does not.
  set(CMAKE_C_FLAGS_INIT "-fPIC -fstack-protector-strong")
  set(CMAKE_EXE_LINKER_FLAGS_INIT -pie)
else()
  message(FATAL_ERROR "There is no portable client for `${QPKG_TARGET}`")
endif()
string(REGEX REPLACE ".*-" "" CMAKE_SYSTEM_PROCESSOR ${QPKG_TARGET})

# CMake wants each tool to be one program, and zig's are subcommands.
function(zig_tool variable name)
  set(script ${CMAKE_BINARY_DIR}/zig/${name})
  list(JOIN ARGN " " options)
  if(NOT EXISTS ${script})
    file(WRITE ${script} "#!/bin/sh\nexec '${QPKG_ZIG}' ${name} ${options} \"$@\"\n")
    file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endif()
  set(${variable} ${script} CACHE FILEPATH "")
endfunction()

zig_tool(CMAKE_C_COMPILER cc -target ${zig_target})
zig_tool(CMAKE_AR ar)
zig_tool(CMAKE_RANLIB ranlib)
zig_tool(CMAKE_RC_COMPILER rc /:auto-includes gnu)

# Unlike other compilers, zig writes debugging information unless it is told not to.
set(CMAKE_C_FLAGS_RELEASE "-O2 -g0 -DNDEBUG -ffunction-sections -fdata-sections" CACHE STRING "")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE "-s -Wl,--gc-sections" CACHE STRING "")
set(CMAKE_SHARED_LINKER_FLAGS_RELEASE "-s" CACHE STRING "")
# Linking a trial program would first compile a C runtime with the trial's flags.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_C_COMPILER_ID_FLAGS_ALWAYS -c)
