if(ONNXFOLD_PINNED)
  set(ONNXFOLD_GTEST_ROOT /usr/src/googletest CACHE PATH "GoogleTest's sources")
  onnxfold_import_pinned(GTest::gmock gtest ${ONNXFOLD_GTEST_ROOT}
                         ${ONNXFOLD_GTEST_ROOT}/googletest/include ${ONNXFOLD_GTEST_ROOT}/googlemock/include)
  add_library(GTest::gtest_main ALIAS GTest::gmock)
else()
  find_package(GTest REQUIRED)
endif()

add_custom_target(cpp_tests)

# onnxfold_test(NAME [LINKS target...]) makes one test program of every *_test.cc in the current folder.
function(onnxfold_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS")
  file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
  add_executable(${name} ${sources})
  onnxfold_unite_by_folder(${name} ${sources})
  # Tests spend their time in the library, and compile far sooner unoptimised.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${arg_LINKS} GTest::gmock GTest::gtest_main)
  add_dependencies(cpp_tests ${name})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ONNXFOLD_VERIFY_IR=1)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
