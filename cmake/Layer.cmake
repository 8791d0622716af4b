# Compiler settings for all of the project, and the function that makes a folder one target.

# Contraction would make folded floats depend on the processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno
                    -ffunction-sections -fdata-sections)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options(-fsigned-char)  # As on every other system.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # When it optimises, g++ raises these inside abseil's InlinedVector, whose functions it has merged.
  add_compile_options(-Wno-array-bounds -Wno-maybe-uninitialized)
endif()
if(EMSCRIPTEN)
  add_compile_options(-Wno-pass-failed)  # Not every loop that asks for vectors has them there.
endif()
if(ONNXFOLD_WERROR)
  add_compile_options(-Werror)
endif()
if(ONNXFOLD_SANITIZE)
  add_compile_options(-fsanitize=${ONNXFOLD_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ONNXFOLD_SANITIZE})
endif()

# Most of a file's compile time goes to the same few headers, so a unity build reads them once a folder.
function(onnxfold_unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "in_${group}")
  endforeach()
endfunction()

# onnxfold_layer(NAME [LINKS target...]) compiles every .cc under the current folder.
function(onnxfold_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(${name} STATIC ${sources})
  list(LENGTH sources count)
  if(ONNXFOLD_PRECOMPILE AND count GREATER 30)
    target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common_headers.h)
  endif()
  onnxfold_unite_by_folder(${name} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
endfunction()
