set(report ${CMAKE_CURRENT_BINARY_DIR}/proto/report.pb)
add_custom_command(
  OUTPUT ${report}.cc ${report}.h
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${CMAKE_CURRENT_BINARY_DIR}
          ${PROJECT_SOURCE_DIR}/proto/report.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/report.proto)
set_source_files_properties(${report}.cc PROPERTIES COMPILE_OPTIONS "-O0;-w")

# Callers see the public headers alone.
file(GLOB sources CONFIGURE_DEPENDS *.cc record/*.cc)
add_library(onnxfold_api STATIC ${sources} ${report}.cc)
onnxfold_unite_by_folder(onnxfold_api ${sources})
target_include_directories(onnxfold_api PUBLIC include)
target_include_directories(onnxfold_api SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(onnxfold_api PRIVATE ONNXFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxfold_api PUBLIC onnxfold_plugin
                      PRIVATE onnxfold_abi onnxfold_dialects onnxfold_options onnxfold_proto onnxfold_rules protobuf::libprotobuf)
