# It links with the plugin interface alone, which proves that the interface is enough.
set(sources dialects.cc histogram.cc lower_slice.cc slice_spec.cc squeeze.cc strided_slice.cc)
add_library(onnxfold_dialects STATIC ${sources})
onnxfold_unite_by_folder(onnxfold_dialects ${sources})
target_include_directories(onnxfold_dialects PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(onnxfold_dialects PUBLIC onnxfold_plugin)

if(EMSCRIPTEN)
  return()  # It loads no libraries.
endif()

add_library(onnxfold_dialects_module MODULE entry.cc)
target_link_libraries(onnxfold_dialects_module PRIVATE onnxfold_dialects)
onnxfold_export_only(onnxfold_dialects_module onnxfold_plugin)
set_target_properties(onnxfold_dialects_module PROPERTIES OUTPUT_NAME onnxfold_dialects)
