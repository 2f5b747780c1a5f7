if(WIN32)
  set(platform windows)
else()
  set(platform posix)
endif()

set(rooms base os os/${platform} wrap model solve binary format net tuf probe registry store
    publish mirror audit builder builder/sources builder/toolchain builder/kinds scaffold engine ops
    ops/doctor ops/lock_write ops/mirror ops/wheels)
list(TRANSFORM rooms APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
file(GLOB posix_sources CONFIGURE_DEPENDS os/posix/*.c)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c)
file(GLOB loader_modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/loader
     loader/qpkg_loader/*.py)

# Only os/ is shown anything beyond standard C.
set_source_files_properties(${posix_sources} PROPERTIES
                            COMPILE_DEFINITIONS "_DEFAULT_SOURCE;_DARWIN_C_SOURCE;_XOPEN_SOURCE=700")

# The files that make Python load the others come last, and are written last.
embed_files(loader_files ${CMAKE_CURRENT_SOURCE_DIR}/loader ${loader_modules} qpkg.pth qpkg.start)
embed_files(page_template ${PROJECT_SOURCE_DIR}/registry page.html)
embed_files(matrix_file ${PROJECT_SOURCE_DIR}/ci/cells matrix.json)
embed_files(setup_files ${PROJECT_SOURCE_DIR}/ci/cells install-toolchains cache.sh conda_create.py)
set(farm_steps workflows/qpkg-farm.yml settings.sh install restore plan build publish deploy slurm
    workflows/qpkg-publish.yml workflows/qpkg-renew.yml)
list(TRANSFORM farm_steps PREPEND ci/farm/)
embed_files(farm_files ${PROJECT_SOURCE_DIR} ${farm_steps})
embed_files(cross_files ${PROJECT_SOURCE_DIR}/ci/cells exceptions.cpp)
embed_files(cmake_files ${CMAKE_CURRENT_SOURCE_DIR}/builder/kinds/cmake
            settings.cmake project.cmake zig.cmake TorchConfig.cmake)
embed_files(wheel_backend_file ${CMAKE_CURRENT_SOURCE_DIR}/builder/kinds/wheel call_backend.py)
embed_files(wheel_filter_file ${CMAKE_CURRENT_SOURCE_DIR}/builder/kinds/wheel filter.sh)
embed_files(recorder_files ${CMAKE_CURRENT_SOURCE_DIR}/loader/recorder
            sitecustomize.py qpkg_recorder/__init__.py qpkg_recorder/library.py
            qpkg_recorder/stand_ins.py)
embed_files(guard_files ${CMAKE_CURRENT_SOURCE_DIR}/loader/guard qpkg_guard.py)
embed_files(doctor_files ${CMAKE_CURRENT_SOURCE_DIR}/loader/doctor qpkg_doctor.py)
file(GLOB templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/scaffold/templates
     scaffold/templates/*/*.in)
embed_files(template_files ${CMAKE_CURRENT_SOURCE_DIR}/scaffold/templates ${templates})
include(${PROJECT_SOURCE_DIR}/cmake/catalogue.cmake)
embed_recipes(${PROJECT_SOURCE_DIR}/recipes ${catalogue_recipes})

add_library(qpkg_core STATIC ${sources} cross_files.c
            farm_files.c loader_files.c page_template.c matrix_file.c
            setup_files.c cmake_files.c recorder_files.c doctor_files.c template_files.c
            catalogue_files.c guard_files.c wheel_backend_file.c wheel_filter_file.c)
target_include_directories(qpkg_core PUBLIC .)
target_compile_definitions(qpkg_core PUBLIC QPKG_VERSION="${PROJECT_VERSION}")
target_link_libraries(qpkg_core PRIVATE qpkg_libraries)

if(WIN32)
  file(GLOB resources CONFIGURE_DEPENDS os/windows/*.rc)
  file(GLOB manifests CONFIGURE_DEPENDS os/windows/*.manifest)
  set_source_files_properties(${resources} PROPERTIES OBJECT_DEPENDS "${manifests}")
  # A linker takes no resources from a static library, so each program compiles its own.
  target_sources(qpkg_core INTERFACE ${resources})
endif()

# Apart, so that the tests can link a client that carries recipes of their own.
add_library(qpkg_cli OBJECT ${cli_sources})
target_include_directories(qpkg_cli PRIVATE .)
target_compile_definitions(qpkg_cli PRIVATE QPKG_VERSION="${PROJECT_VERSION}")
add_executable(qpkg $<TARGET_OBJECTS:qpkg_cli>)
target_link_libraries(qpkg PRIVATE qpkg_core)
# The build folder is laid out as an installation is, so the program finds its registry in both.
set_target_properties(qpkg PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS qpkg DESTINATION bin)
