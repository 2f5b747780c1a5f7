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
# It goes by endings, so that a key or an archive that lies in a recipe's folder stays out.
function(embed_recipes top)
  set(paths "")
  foreach(folder IN LISTS ARGN)
    set(patterns json py patch diff c h cc cpp hpp cu cuh)
    list(TRANSFORM patterns PREPEND ${folder}/*.)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${top} ${patterns})
    list(APPEND paths ${files})
  endforeach()
  embed_files(catalogue_files ${top} ${paths})
endfunction()
