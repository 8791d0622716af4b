# The target `site` fills the folder of that name with the static page.
if(NOT script)
  message(FATAL_ERROR "The static page needs esbuild and dagre")
endif()
set(site ${PROJECT_BINARY_DIR}/site)
file(MAKE_DIRECTORY ${site})

add_executable(onnxfold_worker main.cc)
target_link_libraries(onnxfold_worker PRIVATE onnxfold_cli onnxfold_platform workerfs.js)
set_target_properties(onnxfold_worker PROPERTIES OUTPUT_NAME onnxfold RUNTIME_OUTPUT_DIRECTORY ${site})
# From -O2 on, linking runs Binaryen over the whole program, and conda-forge's is older than its Emscripten.
target_link_options(onnxfold_worker PRIVATE
  -O1 -Wl,--strip-all,--compress-relocations -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB -sMODULARIZE
  -sEXPORT_ES6 -sENVIRONMENT=worker -sINVOKE_RUN=0 -sEXPORTED_RUNTIME_METHODS=callMain,ENV,FS)

file(GLOB site_sources CONFIGURE_DEPENDS *.ts)
set(bundle_options --format=esm --external:*/onnxfold.js)
onnxfold_bundle(${site}/page.js page.ts ${site_sources} ${report_sources})
onnxfold_bundle(${site}/worker.js worker.ts ${site_sources})
onnxfold_bundle(${site}/page.css page.css page.css ${style})
set(example ${PROJECT_SOURCE_DIR}/examples/bert.onnx)
add_custom_command(
  OUTPUT ${site}/bert.onnx
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/make_sample.py ${example} ${site}/bert.onnx
  DEPENDS make_sample.py ${example} VERBATIM)
add_custom_target(site DEPENDS onnxfold_worker ${site}/bert.onnx ${site}/page.js ${site}/worker.js ${site}/page.css)

configure_file(index.html ${site} COPYONLY)
file(GLOB licences ${PROJECT_SOURCE_DIR}/licenses/*)
execute_process(
  COMMAND ${CMAKE_COMMAND} -E cat ${PROJECT_SOURCE_DIR}/NOTICE ${PROJECT_SOURCE_DIR}/LICENSE ${licences}
          ${EMSCRIPTEN_ROOT_PATH}/LICENSE ${EMSCRIPTEN_ROOT_PATH}/system/lib/libc/musl/COPYRIGHT
  OUTPUT_FILE ${site}/licenses.txt COMMAND_ERROR_IS_FATAL ANY)
