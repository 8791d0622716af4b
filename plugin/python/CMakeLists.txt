option(ONNXFOLD_PYTHON "Build the Python module" OFF)
if(NOT ONNXFOLD_PYTHON)
  return()
endif()

find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
onnxfold_require(Python_FOUND "Python's headers" python3-dev)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(onnxfold_python NB_SUPPRESS_WARNINGS module.cc)
target_link_libraries(onnxfold_python PRIVATE onnxfold_cli)
# Python's onnx and onnxruntime live in the same process, with an ONNX of their own.
target_link_options(onnxfold_python PRIVATE -Wl,--exclude-libs,ALL)
install(TARGETS onnxfold_python LIBRARY DESTINATION onnxfold COMPONENT python EXCLUDE_FROM_ALL)

# With PYTHONPATH=BUILD/python, the package can be imported from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/onnxfold)
set_target_properties(onnxfold_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/onnxfold onnxfold/*.py onnxfold/*.pyi)
foreach(entry IN LISTS entries ITEMS _verification py.typed)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/onnxfold/${entry} ${package}/${entry} SYMBOLIC)
endforeach()

# The notices of what a wheel holds. Those of system libraries are where Debian keeps them.
if(SKBUILD)
  function(onnxfold_install_notice name)
    file(GLOB notices ${ARGN})
    install(FILES ${notices} DESTINATION ${SKBUILD_METADATA_DIR}/licenses/${name} COMPONENT python)
  endfunction()
  onnxfold_install_notice(absl /usr/share/doc/libabsl-dev/copyright /usr/share/common-licenses/Apache-2.0)
  onnxfold_install_notice(cli11 /usr/share/doc/libcli11-dev/copyright)
  onnxfold_install_notice(nanobind ${nanobind_ROOT}/../../nanobind-*.dist-info/licenses/LICENSE*)
  onnxfold_install_notice(onnx ${onnx_dir}/source/onnx-*.dist-info/licenses/*)
  onnxfold_install_notice(protobuf /usr/share/doc/libprotobuf-dev/copyright)
  # nanobind's hash map has its notice in its header alone.
  file(READ ${nanobind_ROOT}/../ext/robin_map/include/tsl/robin_map.h header)
  string(FIND "${header}" "#ifndef" notice_length)
  string(SUBSTRING "${header}" 0 ${notice_length} notice)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/LICENSE "${notice}")
  onnxfold_install_notice(robin-map ${CMAKE_CURRENT_BINARY_DIR}/LICENSE)
endif()
