add_executable(fact_dump fact_dump.cc)
target_compile_options(fact_dump PRIVATE -O0)
target_link_libraries(fact_dump PRIVATE onnxfold_passes onnxfold_proto)
