add_executable(probe_harness harness.c)
target_link_libraries(probe_harness PRIVATE qpkg_core)
# Lets a test lay out WSL's and Jetson's driver folders under a root of its own.
target_link_options(probe_harness PRIVATE LINKER:--wrap=os_cuda_layout)
set_target_properties(probe_harness PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/probe)
