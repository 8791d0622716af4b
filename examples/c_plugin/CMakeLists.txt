cmake_minimum_required(VERSION 3.20)
project(repeat_plugin C)
find_package(onnxfold REQUIRED)

add_library(repeat MODULE repeat.c)
target_link_libraries(repeat PRIVATE onnxfold::plugin)
