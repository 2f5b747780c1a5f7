cmake_minimum_required(VERSION 3.18)
project(qpkg VERSION 0.1.0 LANGUAGES C)

option(QPKG_STRICT "Treat warnings as errors" OFF)
option(QPKG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(QPKG_TESTS "Build the C tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes)
if(QPKG_STRICT)
  add_compile_options(-Werror)
endif()
if(QPKG_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/embed.cmake)
add_subdirectory(src)
add_subdirectory(recipes)

if(QPKG_TESTS)
  enable_testing()
  add_subdirectory(kernels)
  file(GLOB suites CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
  foreach(suite IN LISTS suites)
    get_filename_component(folder ${suite} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endif()
