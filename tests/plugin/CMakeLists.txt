set(api onnxfold_shared)
if(ONNXFOLD_ZIG)
  # Zig gives each shared library a C++ runtime of its own, which cannot tell the types of another's exceptions.
  set(api onnxfold_api)
endif()
onnxfold_test(api_test LINKS ${api} onnxfold_plugin Threads::Threads)
if(WIN32)
  # Windows looks for a DLL beside the program.
  set_target_properties(api_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:onnxfold_shared>)
endif()
