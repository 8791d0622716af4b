cmake_minimum_required(VERSION 3.20)
project(target_plugin CXX)
find_package(onnxfold REQUIRED)

add_library(target MODULE target.cc)
target_compile_features(target PRIVATE cxx_std_20)
target_link_libraries(target PRIVATE onnxfold::plugin)
set_target_properties(target PROPERTIES CXX_VISIBILITY_PRESET hidden)
