onnxfold_test(passes_test LINKS onnxfold_passes)
add_dependencies(cpp_tests compile_rules)
add_test(NAME rule_tables_are_current COMMAND compile_rules --check WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
