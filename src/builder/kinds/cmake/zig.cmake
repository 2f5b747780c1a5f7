# A toolchain file: compiles with the zig in $QPKG_ZIG, for the target in $QPKG_TARGET.
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR $ENV{QPKG_TARGET})
if($ENV{QPKG_TARGET} MATCHES -windows)
  set(CMAKE_SYSTEM_NAME Windows)
elseif($ENV{QPKG_TARGET} MATCHES -macos)
  set(CMAKE_SYSTEM_NAME Darwin)
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

# CMake wants each tool to be one program, and zig's are subcommands.
function(qpkg_tool variable name)
  set(script "${CMAKE_CURRENT_LIST_DIR}/${name}")
  if(NOT EXISTS "${script}")
    file(WRITE "${script}" "#!/bin/sh\nexec \"$QPKG_ZIG\" ${name} ${ARGN} \"$@\"\n")
    file(CHMOD "${script}" PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  endif()
  set(${variable} "${script}" CACHE FILEPATH "")
endfunction()

# Unoptimised, CMake's trial programs would have zig compile a second C runtime, for minutes.
qpkg_tool(CMAKE_C_COMPILER cc "-target \"$QPKG_TARGET\" -O2 -s")
qpkg_tool(CMAKE_CXX_COMPILER c++ "-target \"$QPKG_TARGET\" -O2 -s")
qpkg_tool(CMAKE_AR ar)
qpkg_tool(CMAKE_RANLIB ranlib)
qpkg_tool(CMAKE_RC_COMPILER rc)
# Libraries are linked with the names that they will have, so none is ever changed.
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
set(CMAKE_INSTALL_NAME_TOOL false CACHE STRING "")
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
