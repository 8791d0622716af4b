# All of the command but its main function, so that the Python module can hold it too.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/(main|lazy_descriptors).cc$")
add_library(onnxfold_cli STATIC ${sources})
onnxfold_unite_by_folder(onnxfold_cli ${sources})
# CLI11 is slow to compile, so an edit to another file does not compile it again.
set_source_files_properties(flags.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(onnxfold_cli PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(onnxfold_cli PUBLIC onnxfold_api onnxfold_options PRIVATE onnxfold_ir onnxfold_web absl::str_format absl::strings CLI11::CLI11)

add_executable(onnxfold main.cc)
set_target_properties(onnxfold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS onnxfold)

if(ONNXFOLD_SANITIZE OR ONNXFOLD_PINNED OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_libraries(onnxfold PRIVATE onnxfold_cli)
else()
  # Loading some twenty shared libraries takes longer than simplifying a small model.
  target_include_directories(onnxfold PRIVATE ${PROJECT_SOURCE_DIR})
  cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL onnxfold_link_statically onnxfold onnxfold_cli)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(CheckLinkerFlag)
  # The constructor of google::protobuf::internal::AddDescriptorsRunner.
  set(runner _ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_15DescriptorTableE)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)  # Zig's toolchain file has probes stop short of linking.
  check_linker_flag(CXX LINKER:-wrap,${runner} ONNXFOLD_LINKER_WRAPS)
  if(ONNXFOLD_LINKER_WRAPS)
    target_sources(onnxfold PRIVATE lazy_descriptors.cc)
    target_compile_definitions(onnxfold PRIVATE ONNXFOLD_WRAPPER="__wrap_${runner}")
    target_link_options(onnxfold PRIVATE LINKER:-wrap,${runner})
  endif()
endif()
