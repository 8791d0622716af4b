onnxfold_layer(onnxfold_ir LINKS onnxfold_platform absl::str_format absl::flat_hash_map absl::flat_hash_set
                                 absl::inlined_vector absl::function_ref onnxfold_re2)
