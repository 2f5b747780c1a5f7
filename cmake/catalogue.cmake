# The recipes that name a release on PyPI are the catalogue, which qpkg carries as recipes. The others
# are built in. Sets `catalogue_recipes` and `builtin_recipes` to their folders.
file(GLOB recipe_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/recipes/*/recipe.json)
set(catalogue_recipes "")
set(builtin_recipes "")
foreach(recipe IN LISTS recipe_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipe})
  get_filename_component(folder ${recipe} DIRECTORY)
  file(STRINGS ${recipe} release REGEX "\"pypi\" *:")
  if(release)
    list(APPEND catalogue_recipes ${folder})
  else()
    list(APPEND builtin_recipes ${folder})
  endif()
endforeach()

# embed_recipes(FOLDER RECIPE_FOLDER...) generates catalogue_files.c. Its paths start below FOLDER.
function(embed_recipes top)
  set(paths "")
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${top} ${folder}/*.json ${folder}/*.py
         ${folder}/*.patch ${folder}/*.diff ${folder}/*.[ch] ${folder}/*.cpp ${folder}/*.cu
         ${folder}/*.cuh)
    list(APPEND paths ${files})
  endforeach()
  embed_files(catalogue_files ${top} ${paths})
endfunction()
