onnxfold_test(api_test LINKS onnxfold_shared onnxfold_plugin Threads::Threads)
if(WIN32)
  # Windows looks for a DLL beside the program.
  set_target_properties(api_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:onnxfold_shared>)
endif()
