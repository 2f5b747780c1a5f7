find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  libcurl>=7.68 libarchive>=3.6 libsodium>=1.0.18 libcjson>=1.7.13 sqlite3)

set(rooms base os/posix wrap model solve format probe registry store build ops)
list(TRANSFORM rooms APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
file(GLOB posix_sources os/posix/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
file(GLOB loader_modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/loader
     loader/qpkg_loader/*.py)

# Only os/ is shown anything beyond standard C.
set_source_files_properties(${posix_sources} PROPERTIES
                            COMPILE_DEFINITIONS "_DEFAULT_SOURCE;_XOPEN_SOURCE=700")

# The files that make Python load the others come last, and are written last.
embed_files(loader_files ${CMAKE_CURRENT_SOURCE_DIR}/loader ${loader_modules} qpkg.pth qpkg.start)
embed_files(page_template ${PROJECT_SOURCE_DIR}/registry page.html)

add_library(qpkg_core STATIC ${sources} loader_files.c page_template.c)
target_include_directories(qpkg_core PUBLIC .)
target_compile_definitions(qpkg_core PUBLIC QPKG_VERSION="${PROJECT_VERSION}")
target_link_libraries(qpkg_core PRIVATE PkgConfig::LIBRARIES ${CMAKE_DL_LIBS})

add_executable(qpkg ${cli_sources})
target_link_libraries(qpkg PRIVATE qpkg_core)
# The build folder is laid out as an installation is, so the program finds its registry in both.
set_target_properties(qpkg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS qpkg DESTINATION bin)
