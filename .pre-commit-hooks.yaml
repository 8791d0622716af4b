- id: onnxfold-check
  name: ONNX models are simplified
  description: Fails if onnxfold can still simplify a model.
  entry: onnxfold --check --quiet
  language: python
  files: (?i)\.onnx$
