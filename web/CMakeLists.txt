# The target onnxfold_web holds the HTML report's style sheet and script. Without esbuild or dagre the script
# is empty, and the report says what it lacks.
find_program(ONNXFOLD_ESBUILD esbuild NO_CMAKE_FIND_ROOT_PATH)
find_path(ONNXFOLD_NODE_MODULES dagre/package.json NO_CMAKE_FIND_ROOT_PATH
          HINTS ${PROJECT_SOURCE_DIR}/node_modules /usr/share/nodejs /usr/lib/nodejs
          DOC "A folder that holds the JavaScript packages dagre, graphlib and lodash")
set(bundle_options)
file(GLOB report_sources CONFIGURE_DEPENDS report/*.ts)

# onnxfold_bundle(OUTPUT ENTRY DEPENDENCY...)
function(onnxfold_bundle output entry)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${ONNXFOLD_NODE_MODULES}
            ${ONNXFOLD_ESBUILD} ${CMAKE_CURRENT_SOURCE_DIR}/${entry} --outfile=${output}
            --bundle --minify --target=es2022 --log-level=warning ${bundle_options}
    DEPENDS ${ARGN} VERBATIM)
endfunction()

set(style ${CMAKE_CURRENT_SOURCE_DIR}/report/report.css)
set(script)
if(ONNXFOLD_ESBUILD AND ONNXFOLD_NODE_MODULES)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/report.js)
  onnxfold_bundle(${script} report/main.ts ${report_sources})
else()
  message(STATUS "Without esbuild and dagre, the HTML report has its tables and no graphs")
endif()

set(assets ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
add_custom_command(
  OUTPUT ${assets}
  COMMAND ${CMAKE_COMMAND} -DStyle=${style} -DScript=${script} -DOUTPUT=${assets}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${style} ${script} VERBATIM)
add_library(onnxfold_web STATIC ${assets})
target_include_directories(onnxfold_web PUBLIC ${PROJECT_SOURCE_DIR})

if(EMSCRIPTEN)
  add_subdirectory(site)
endif()
