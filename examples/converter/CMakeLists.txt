cmake_minimum_required(VERSION 3.20)
project(converter CXX)
find_package(onnxfold REQUIRED)
find_package(Protobuf REQUIRED)

# The converter's own ONNX, of any version. The Python package onnx holds this file.
find_file(ONNX_PROTO onnx-ml.proto PATH_SUFFIXES onnx REQUIRED)
protobuf_generate_cpp(onnx_sources onnx_headers ${ONNX_PROTO})

add_executable(converter converter.cc ${onnx_sources})
target_include_directories(converter PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(converter PRIVATE onnxfold::onnxfold protobuf::libprotobuf)
