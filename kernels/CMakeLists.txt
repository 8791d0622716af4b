onnxfold_layer(onnxfold_kernels LINKS onnxfold_ir)
# Lets loops that are marked `omp simd` become vector code, with no OpenMP runtime and no change of value.
target_compile_options(onnxfold_kernels PRIVATE -fopenmp-simd -fno-trapping-math)
