onnxfold_test(ir_test LINKS onnxfold_ir)
