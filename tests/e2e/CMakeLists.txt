# A client that carries the small recipes of carried/ in place of the catalogue, and no registry.
include(${PROJECT_SOURCE_DIR}/cmake/catalogue.cmake)
embed_recipes(${CMAKE_CURRENT_SOURCE_DIR}/carried ${CMAKE_CURRENT_SOURCE_DIR}/carried)
add_executable(carrying_qpkg $<TARGET_OBJECTS:qpkg_cli> catalogue_files.c)
target_link_libraries(carrying_qpkg PRIVATE qpkg_core)
set_target_properties(carrying_qpkg PROPERTIES OUTPUT_NAME qpkg
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
