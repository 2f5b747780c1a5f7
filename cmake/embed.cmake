# embed_files(NAME FOLDER PATH...) generates NAME.c, which defines `const NamedFiles NAME` with
# those files of FOLDER, in that order. This file is also the script that writes it.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files name folder)
    list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE files)
    add_custom_command(
      OUTPUT ${name}.c
      COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DFOLDER=${folder} "-DPATHS=${ARGN}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
  endfunction()
  return()
endif()

set(count 0)
foreach(path IN LISTS PATHS)
  file(READ ${FOLDER}/${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char file${count}[] = {${bytes}0};\n")
  string(APPEND items "    {\"${path}\", {(const char *)file${count}, sizeof file${count} - 1}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(WRITE ${NAME}.c "#include \"base/named_file.h\"\n${arrays}"
     "static NamedFile items[] = {\n${items}    {0},\n};\n"
     "const NamedFiles ${NAME} = {items, ${count}, 0};\n")
