# Strings, status and the hash tables, with what they rest on.
set(folders base container crc debugging hash numeric profiling status strings synchronization time)
list(TRANSFORM folders REPLACE ".+" "${ROOT}/absl/\\0/*.cc")
file(GLOB_RECURSE sources ${folders})
list(FILTER sources EXCLUDE REGEX
     "(test|benchmark)[^/]*$|/cctz/|/(print_hash_of|scoped_set_env|failure_signal_handler|examine_stack|format|civil_time)\\.cc$")
add_library(absl STATIC ${sources})
# Numbers are formatted and names are hashed in every run.
target_compile_options(absl PRIVATE -O2)
target_compile_definitions(absl PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
compile_alone("/(time|clock|duration|escaping|numbers|charconv|int128|mutex|symbolize|cord|float_conversion)\\.cc$")
