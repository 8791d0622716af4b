onnxfold_layer(onnxfold_passes LINKS onnxfold_kernels onnxfold_option_values)

# Every table of a rule file is built in.
file(GLOB tables CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} rules/files/*.inc)
list(LENGTH tables count)
list(TRANSFORM tables REPLACE "(.+)" "#include \"\\1\"\n" OUTPUT_VARIABLE includes)
list(TRANSFORM tables REPLACE "^.*/(.+)\\.inc$" "\\1_rules::kForms, " OUTPUT_VARIABLE names)
string(JOIN "" listing ${includes} "constexpr std::array<Forms, ${count}> kFiles = {" ${names})
file(CONFIGURE OUTPUT tables/rule_tables.inc CONTENT "@listing@};\n" @ONLY)
target_include_directories(onnxfold_passes PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/tables)
