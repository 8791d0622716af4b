# Generates all that comes from proto/options.proto. The target onnxfold_option_values gives a plain struct of
# the fields, for code that knows no protobuf. It is generated as part of configuring, so that no compiler has
# to wait for it.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(ONNXFOLD_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(generator ${PROJECT_SOURCE_DIR}/proto/generate_options.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator} ${PROJECT_SOURCE_DIR}/proto/options.proto)
file(MAKE_DIRECTORY ${ONNXFOLD_GENERATED}/onnxfold)
execute_process(COMMAND ${Python_EXECUTABLE} ${generator} ${ONNXFOLD_GENERATED}/onnxfold COMMAND_ERROR_IS_FATAL ANY)

add_library(onnxfold_option_values INTERFACE)
target_include_directories(onnxfold_option_values SYSTEM INTERFACE ${ONNXFOLD_GENERATED})
