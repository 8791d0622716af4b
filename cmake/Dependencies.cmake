# Finds the libraries that every build needs, and names all that are missing in one message.

# onnxfold_require(VARIABLE WHAT PACKAGE [VARIABLE WHAT PACKAGE]...) stops if any variable is false.
function(onnxfold_require)
  set(names)
  set(packages)
  while(ARGN)
    list(POP_FRONT ARGN variable what package)
    if(NOT ${variable})
      list(APPEND names ${what})
      list(APPEND packages ${package})
    endif()
  endwhile()
  if(names)
    list(JOIN names ", " names)
    list(JOIN packages " " packages)
    message(FATAL_ERROR "onnxfold cannot be built without ${names}. On Debian or Ubuntu, run:\n"
                        "  sudo apt-get install ${packages}\n")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(Protobuf QUIET)
find_package(absl QUIET)
find_package(CLI11 QUIET)
onnxfold_require(
  Protobuf_FOUND protobuf libprotobuf-dev
  Protobuf_PROTOC_EXECUTABLE protoc protobuf-compiler
  absl_FOUND abseil libabsl-dev
  CLI11_FOUND CLI11 libcli11-dev)
