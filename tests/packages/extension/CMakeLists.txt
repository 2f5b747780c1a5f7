cmake_minimum_required(VERSION 3.18)
project(which C)

function(ask_python variable expression)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(${expression}, end='')"
                  OUTPUT_VARIABLE answer)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_python(headers "sysconfig.get_path('include')")
ask_python(suffix "sysconfig.get_config_var('EXT_SUFFIX')")
add_library(which MODULE which.c)
if(LIMITED_API)
  target_compile_definitions(which PRIVATE Py_LIMITED_API=${LIMITED_API})
  set(suffix .abi3.so)
endif()
target_include_directories(which PRIVATE ${headers})
set_target_properties(which PROPERTIES PREFIX "" SUFFIX ${suffix})
install(TARGETS which DESTINATION python)
