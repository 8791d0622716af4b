# WebAssembly for browsers, with the Emscripten that is on the PATH.
find_program(ONNXFOLD_EMCC emcc REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(REAL_PATH ${ONNXFOLD_EMCC} emscripten_root)
cmake_path(GET emscripten_root PARENT_PATH emscripten_root)
include(${emscripten_root}/cmake/Modules/Platform/Emscripten.cmake)

set(CMAKE_CXX_FLAGS_INIT "-fwasm-exceptions -msimd128")
# A trial that links would have Emscripten compile a set of its libraries that nothing else needs.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
