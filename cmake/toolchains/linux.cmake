set(CMAKE_SYSTEM_PROCESSOR x86_64)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
# Zig switches 512-bit registers off by name, also for the functions that ask for AVX-512.
add_compile_options("SHELL:-Xclang -target-feature -Xclang +evex512")
