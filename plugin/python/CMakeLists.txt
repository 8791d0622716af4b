option(ONNXFOLD_PYTHON "Build the library of the Python package" OFF)
if(NOT ONNXFOLD_PYTHON)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(onnxfold_python MODULE ${sources})
onnxfold_unite_by_folder(onnxfold_python ${sources})
target_link_libraries(onnxfold_python PRIVATE onnxfold_cli onnxfold_ir)
# Python's onnx and onnxruntime live in the same process, with an ONNX of their own.
onnxfold_export_only(onnxfold_python onnxfold_python_*)
set(package ${PROJECT_BINARY_DIR}/python/onnxfold)
set_target_properties(onnxfold_python PROPERTIES PREFIX lib LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS onnxfold_python LIBRARY DESTINATION onnxfold COMPONENT python)
  # The program itself, so that no interpreter has to start.
  install(TARGETS onnxfold RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()

# With PYTHONPATH=BUILD/python, the package can be imported from the build folder.
file(GLOB stale ${package}/_native.*)
file(REMOVE ${package}/py.typed ${stale})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/onnxfold onnxfold/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry IN LISTS entries)
  # Windows lets few users make links, and the wheel needs none.
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/onnxfold/${entry} ${package}/${entry} SYMBOLIC RESULT ignored)
endforeach()
