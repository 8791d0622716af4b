# protoc with its C++ generator alone. PROTOBUF is the runtime's archive.
file(GLOB sources ${ROOT}/google/protobuf/compiler/*.cc ${ROOT}/google/protobuf/compiler/cpp/*.cc)
list(FILTER sources EXCLUDE REGEX "(test|mock)[^/]*$|/(main|plugin)\\.cc$")
add_executable(protoc protoc_main.cc ${sources})
# One name on every system.
set_target_properties(protoc PROPERTIES SUFFIX .exe UNITY_BUILD OFF)
target_compile_options(protoc PRIVATE -O0)
find_package(Threads REQUIRED)
target_link_libraries(protoc PRIVATE ${PROTOBUF} Threads::Threads)
