# What find_package(onnxfold) gives: the shared library onnxfold::onnxfold, and onnxfold::plugin.
if(EMSCRIPTEN)
  return()  # It has no shared libraries.
endif()
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(api_headers ${PROJECT_SOURCE_DIR}/plugin/api/include)
add_library(onnxfold_shared SHARED $<TARGET_OBJECTS:onnxfold_api>)
target_link_libraries(onnxfold_shared PRIVATE onnxfold_api)
# The namespace onnxfold::api and nothing else, so that our ONNX never meets a caller's.
onnxfold_export_only(onnxfold_shared _ZN8onnxfold3api* _ZNK8onnxfold3api* _ZNO8onnxfold3api*)
target_include_directories(onnxfold_shared INTERFACE
  $<BUILD_INTERFACE:${api_headers}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(onnxfold_shared INTERFACE cxx_std_17)
# Options and Report grow from one minor version to the next, which asks callers to compile again.
set_target_properties(onnxfold_shared PROPERTIES
  OUTPUT_NAME onnxfold EXPORT_NAME onnxfold
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(onnxfold_plugin PROPERTIES EXPORT_NAME plugin)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/onnxfold)
write_basic_package_version_file(onnxfoldConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS onnxfold_shared onnxfold_plugin EXPORT onnxfold)
install(EXPORT onnxfold NAMESPACE onnxfold:: FILE onnxfoldConfig.cmake DESTINATION ${package_dir})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/onnxfoldConfigVersion.cmake DESTINATION ${package_dir})
install(DIRECTORY ${api_headers}/ ${PROJECT_SOURCE_DIR}/plugin/abi/include/ TYPE INCLUDE)
install(TARGETS onnxfold_dialects_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/onnxfold)
install(FILES ${PROJECT_SOURCE_DIR}/proto/report.proto ${PROJECT_SOURCE_DIR}/proto/options.proto
        DESTINATION ${CMAKE_INSTALL_DATADIR}/onnxfold)
