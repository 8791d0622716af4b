# abseil's time zones. Nothing calls them, but MinGW's linker wants even what it then discards.
file(GLOB sources ${ROOT}/absl/time/internal/cctz/src/*.cc)
list(FILTER sources EXCLUDE REGEX "(test|benchmark|format|detail)\\.cc$")
add_library(cctz STATIC ${sources})
target_compile_options(cctz PRIVATE -O0)
target_compile_definitions(cctz PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
compile_alone("/time_zone_(lookup|posix)\\.cc$")
