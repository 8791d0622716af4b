add_library(onnxfold_rules STATIC rule_set.cc)
target_link_libraries(onnxfold_rules PUBLIC onnxfold_passes onnxfold_proto)

# Writes what is made from the built-in rule files. That is committed, so no build has to run it.
if(ONNXFOLD_TESTS)
  add_executable(compile_rules compile_rules.cc manual_text.cc table_text.cc)
  set_target_properties(compile_rules PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_compile_options(compile_rules PRIVATE -O0)
  target_link_libraries(compile_rules PRIVATE onnxfold_rules)
endif()
