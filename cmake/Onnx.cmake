# Provides the target onnxfold_onnx, which is built once for each protobuf and toolchain.
set(ONNXFOLD_ONNX_ROOT "" CACHE PATH "A folder that holds ONNX 1.24's onnx/ package; fetched when empty")

set(onnx_recipe ${CMAKE_CURRENT_LIST_DIR}/onnx)
file(SHA256 ${onnx_recipe}/CMakeLists.txt recipe_hash)
file(SHA256 ${onnx_recipe}/requirements.txt pin_hash)
string(SHA256 onnx_key "${recipe_hash}${pin_hash}${Protobuf_VERSION}${onnxfold_toolchain_key}")
string(SUBSTRING ${onnx_key} 0 12 onnx_key)
set(onnx_dir ${ONNXFOLD_DEPS_DIR}/onnx-${onnx_key})

file(LOCK ${onnx_dir} DIRECTORY GUARD FILE)
if(NOT EXISTS ${onnx_dir}/done)
  if(ONNXFOLD_ONNX_ROOT)
    file(COPY ${ONNXFOLD_ONNX_ROOT}/onnx DESTINATION ${onnx_dir}/source)
  else()
    message(STATUS "Fetching ONNX's sources")
    onnxfold_pip_download(${onnx_dir} ${onnx_recipe}/requirements.txt
                          --only-binary=:all: --platform manylinux_2_28_x86_64 --python-version 3.11)
  endif()
  set(onnx_flags ${CMAKE_CXX_FLAGS})
  if(MINGW)
    # ONNX spells this header with a capital, which only Windows itself forgives.
    file(CONFIGURE OUTPUT ${onnx_dir}/mingw/Windows.h CONTENT "#include_next <windows.h>\n#undef OPTIONAL\n")
    string(APPEND onnx_flags " -include \"${onnx_recipe}/mingw.h\" -I \"${onnx_dir}/mingw\"")
  endif()
  message(STATUS "Building ONNX, once")
  list(GET Protobuf_INCLUDE_DIRS 0 protobuf_headers)
  onnxfold_build_project(${onnx_recipe} ${onnx_dir} ${onnxfold_toolchain} "-DCMAKE_CXX_FLAGS=${onnx_flags}"
    -DPYTHON=${Python_EXECUTABLE} -DONNX_ROOT=${onnx_dir}/source -DProtobuf_INCLUDE_DIR=${protobuf_headers}
    -DProtobuf_LIBRARY=${protobuf_library} -DProtobuf_PROTOC_EXECUTABLE=${protoc})
endif()

add_library(onnxfold_onnx STATIC IMPORTED)
set_target_properties(onnxfold_onnx PROPERTIES
  IMPORTED_LOCATION ${onnx_dir}/build/libonnxfold_onnx.a
  INTERFACE_INCLUDE_DIRECTORIES "${onnx_dir}/source;${onnx_dir}/build/include;${Protobuf_INCLUDE_DIRS}"
  INTERFACE_COMPILE_DEFINITIONS "ONNX_ML=1;ONNX_NAMESPACE=onnxfold_onnx"
  INTERFACE_LINK_LIBRARIES protobuf::libprotobuf)
