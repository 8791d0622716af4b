# Linux from glibc 2.17 on, for CMAKE_SYSTEM_PROCESSOR. Zig brings Clang, libc++ and that glibc's interface.
set(CMAKE_SYSTEM_NAME Linux)
find_program(ONNXFOLD_ZIG zig REQUIRED)
set(CMAKE_C_COMPILER ${ONNXFOLD_ZIG} cc -target ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.2.17)
set(CMAKE_CXX_COMPILER ${ONNXFOLD_ZIG} c++ -target ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu.2.17)
# Unless it is told otherwise, Zig adds debug information and, to unoptimised code, a sanitizer. It also compiles
# libc++ anew for each way of linking, so that every link has these flags, even those of CMake's probes.
set(CMAKE_C_FLAGS_INIT "-O2 -g0 -s -fPIC -fno-sanitize=undefined -Qunused-arguments")
set(CMAKE_CXX_FLAGS_INIT ${CMAKE_C_FLAGS_INIT})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
set(THREADS_PREFER_PTHREAD_FLAG ON)
