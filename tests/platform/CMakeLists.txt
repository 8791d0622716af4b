onnxfold_test(platform_test LINKS onnxfold_platform)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # All other tests use Linux's hints. With this file in their place, these run just what macOS runs.
  target_sources(platform_test PRIVATE ${PROJECT_SOURCE_DIR}/platform/posix/hints.cc)
endif()

add_library(platform_test_library MODULE library.c)
add_dependencies(platform_test platform_test_library)
target_compile_definitions(platform_test PRIVATE TEST_LIBRARY="$<TARGET_FILE:platform_test_library>")
