# Builds ONNX as one static library in a private namespace and proto package, so that it can share
# a process with a caller's own ONNX. cmake/Onnx.cmake runs this once for all build folders.
cmake_minimum_required(VERSION 3.25)
project(onnxfold_onnx CXX)
find_package(Protobuf REQUIRED)

set(package onnxfold_onnx)
set(generated ${CMAKE_BINARY_DIR}/include)
execute_process(
  COMMAND ${PYTHON} -I ${ONNX_ROOT}/onnx/gen_proto.py --ml --package ${package} --output ${generated}/onnx
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB protos ${generated}/onnx/*.proto)
execute_process(
  COMMAND ${Protobuf_PROTOC_EXECUTABLE} -I ${generated} --cpp_out ${generated} ${protos}
  COMMAND_ERROR_IS_FATAL ANY)

file(GLOB messages ${generated}/onnx/*.pb.cc)
file(GLOB_RECURSE sources ${ONNX_ROOT}/onnx/*.cc)
list(FILTER sources EXCLUDE REGEX "cpp2py_export")
add_library(${package} STATIC ${messages} ${sources})
target_include_directories(${package} PRIVATE ${ONNX_ROOT} ${generated} ${Protobuf_INCLUDE_DIRS})
target_compile_definitions(${package} PRIVATE ONNX_ML=1 ONNX_NAMESPACE=${package} __ONNX_NO_DOC_STRINGS NDEBUG)
target_compile_options(${package} PRIVATE -O1 -g0 -w -ffunction-sections -fdata-sections)
set_target_properties(${package} PROPERTIES
  CXX_STANDARD 20 POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
set_source_files_properties(
  ${messages} ${ONNX_ROOT}/onnx/defs/schema.cc ${ONNX_ROOT}/onnx/defs/tensor_proto_util.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
