# Protobuf registers a file under its path, so ours gets one that no caller's has.
set(message ${ONNXFOLD_GENERATED}/onnxfold/options.pb)
add_custom_command(
  OUTPUT ${message}.cc ${message}.h
  COMMAND protobuf::protoc -Ionnxfold=${PROJECT_SOURCE_DIR}/proto --cpp_out ${ONNXFOLD_GENERATED} onnxfold/options.proto
  DEPENDS ${PROJECT_SOURCE_DIR}/proto/options.proto)
set_source_files_properties(${message}.cc PROPERTIES COMPILE_OPTIONS "-O0;-w")

onnxfold_layer(onnxfold_options LINKS onnxfold_option_values)
target_sources(onnxfold_options PRIVATE ${message}.cc)
target_include_directories(onnxfold_options PUBLIC ${PROJECT_SOURCE_DIR}/plugin/api/include)
target_link_libraries(onnxfold_options PRIVATE onnxfold_ir protobuf::libprotobuf)

# Every target file is built in, under its name.
file(GLOB targets CONFIGURE_DEPENDS targets/*.txtpb)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${targets})
set(rows "")
foreach(target IN LISTS targets)
  cmake_path(GET target STEM name)
  file(READ ${target} text)
  string(APPEND rows "{\"${name}\", R\"target(${text})target\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${ONNXFOLD_GENERATED}/onnxfold/targets.inc CONTENT "@rows@" @ONLY)
