# The manual page and the shells' completions, printed by qpkg from its command table.

# print_into(PATH ARGUMENT...) saves what `qpkg ARGUMENT...` prints as share/PATH, and installs it.
function(print_into path)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  get_filename_component(folder ${path} DIRECTORY)
  add_custom_command(
    OUTPUT ${file}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share/${folder}
    COMMAND qpkg ${ARGN} > ${file}
    DEPENDS qpkg
    VERBATIM)
  install(FILES ${file} DESTINATION share/${folder})
  set(printed ${printed} ${file} PARENT_SCOPE)
endfunction()

print_into(man/man1/qpkg.1 help --manual)
print_into(bash-completion/completions/qpkg completions bash)
print_into(zsh/site-functions/_qpkg completions zsh)
print_into(qpkg/completions.ps1 completions powershell)
add_custom_target(manual ALL DEPENDS ${printed})
