# Provides the target onnxfold_onnx. ONNX takes minutes to compile and never changes, so it is
# built once, at configure time, in a folder that every preset shares.
if(DEFINED ENV{ONNXFOLD_DEPS_DIR})
  set(default_deps $ENV{ONNXFOLD_DEPS_DIR})
else()
  set(default_deps ${PROJECT_SOURCE_DIR}/build/deps)
endif()
set(ONNXFOLD_DEPS_DIR ${default_deps} CACHE PATH "Where ONNX is fetched and built")
set(ONNXFOLD_ONNX_ROOT "" CACHE PATH "A folder that holds ONNX 1.24's onnx/ package; fetched when empty")

set(onnx_recipe ${CMAKE_CURRENT_LIST_DIR}/onnx)
file(SHA256 ${onnx_recipe}/CMakeLists.txt recipe_hash)
file(SHA256 ${onnx_recipe}/requirements.txt pin_hash)
string(SHA256 onnx_key "${recipe_hash}${pin_hash}${Protobuf_VERSION}")
string(SUBSTRING ${onnx_key} 0 12 onnx_key)
set(onnx_dir ${ONNXFOLD_DEPS_DIR}/onnx-${onnx_key})

file(LOCK ${onnx_dir} DIRECTORY GUARD FILE)
if(NOT EXISTS ${onnx_dir}/done)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  file(REMOVE_RECURSE ${onnx_dir}/source ${onnx_dir}/build)
  if(ONNXFOLD_ONNX_ROOT)
    file(COPY ${ONNXFOLD_ONNX_ROOT}/onnx DESTINATION ${onnx_dir}/source)
  else()
    message(STATUS "Fetching ONNX's sources")
    execute_process(
      COMMAND ${Python_EXECUTABLE} -m pip download --quiet --no-deps --only-binary=:all: --require-hashes
              --platform manylinux_2_28_x86_64 --python-version 3.11
              --dest ${onnx_dir} -r ${onnx_recipe}/requirements.txt
      COMMAND_ERROR_IS_FATAL ANY)
    file(GLOB wheel ${onnx_dir}/*.whl)
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${onnx_dir}/source)
  endif()
  message(STATUS "Building ONNX, once")
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -S ${onnx_recipe} -B ${onnx_dir}/build -G ${CMAKE_GENERATOR} --log-level=WARNING
            -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
            -DPYTHON=${Python_EXECUTABLE} -DONNX_ROOT=${onnx_dir}/source
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${onnx_dir}/build --parallel ${cores} COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${onnx_dir}/done)
endif()

add_library(onnxfold_onnx STATIC IMPORTED)
set_target_properties(onnxfold_onnx PROPERTIES
  IMPORTED_LOCATION ${onnx_dir}/build/libonnxfold_onnx.a
  INTERFACE_INCLUDE_DIRECTORIES "${onnx_dir}/source;${onnx_dir}/build/include;${Protobuf_INCLUDE_DIRS}"
  INTERFACE_COMPILE_DEFINITIONS "ONNX_ML=1;ONNX_NAMESPACE=onnxfold_onnx")
