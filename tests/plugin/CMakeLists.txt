onnxfold_test(api_test LINKS onnxfold_shared onnxfold_plugin Threads::Threads)
