onnxfold_test(proto_test LINKS onnxfold_proto)
