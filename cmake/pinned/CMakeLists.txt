# Builds the part of one dependency that onnxfold needs, by the recipe NAME.cmake, from the sources in ROOT.
cmake_minimum_required(VERSION 3.25)
project(${NAME} CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)
add_compile_options(-O1 -g0 -w -ffunction-sections -fdata-sections)
add_compile_definitions(NDEBUG)
include_directories(${ROOT})

# compile_alone(PATTERN) keeps the files of `sources` whose local names clash out of the batches.
function(compile_alone pattern)
  list(FILTER sources INCLUDE REGEX ${pattern})
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

include(${NAME}.cmake)
