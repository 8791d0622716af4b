# All that a plugin needs.
add_library(onnxfold_plugin INTERFACE)
target_include_directories(onnxfold_plugin INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)

onnxfold_layer(onnxfold_abi LINKS onnxfold_plugin onnxfold_passes ${CMAKE_DL_LIBS})
