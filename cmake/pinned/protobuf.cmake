# The runtime with its text and JSON forms.
file(GLOB_RECURSE sources ${ROOT}/google/protobuf/*.cc)
list(FILTER sources EXCLUDE REGEX "protobuf/(compiler|testing)/|(/|_|unit)test[^/]*$|mock[^/]*$")
list(FILTER sources EXCLUDE REGEX
     "/(gzip_stream|delimited_message_util|field_mask_util|time_util|service|(api|duration|field_mask|struct|timestamp)\\.pb)\\.cc$")
add_library(protobuf STATIC ${sources})
target_compile_definitions(protobuf PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
compile_alone("\\.pb\\.cc$|/(bytestream|descriptor|dynamic_message|extension_set_heavy|io_win32|message_differencer|protostream_objectsource|zero_copy_stream_impl)\\.cc$")
# Many files define these macros and, standing alone, see no need to undefine them.
set_target_properties(protobuf PROPERTIES UNITY_BUILD_CODE_AFTER_INCLUDE
                      "#ifdef PROTOBUF_NAMESPACE\n#include <google/protobuf/port_undef.inc>\n#endif")
