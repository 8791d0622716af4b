# Fetches pinned sources and builds them at configure time. They take minutes to compile and never
# change, so they are kept in a folder that every build folder shares.
if(DEFINED ENV{ONNXFOLD_DEPS_DIR})
  file(TO_CMAKE_PATH $ENV{ONNXFOLD_DEPS_DIR} default_deps)
else()
  set(default_deps ${PROJECT_SOURCE_DIR}/build/deps)
endif()
set(ONNXFOLD_DEPS_DIR ${default_deps} CACHE PATH "Where dependencies are fetched and built")

find_package(Python REQUIRED COMPONENTS Interpreter)

if(MINGW)
  # A batch has more sections than an ordinary object file holds, and GCC does not align the stack for AVX.
  string(APPEND CMAKE_CXX_FLAGS " -Wa,-mbig-obj")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    string(APPEND CMAKE_CXX_FLAGS " -Wa,-muse-unaligned-vector-move")
  endif()
endif()

# What a dependency must share with this build, and a key that tells such settings apart.
set(onnxfold_toolchain -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
string(STRIP "${CMAKE_CXX_FLAGS}" onnxfold_toolchain_key)
foreach(setting IN ITEMS CMAKE_OSX_ARCHITECTURES CMAKE_OSX_DEPLOYMENT_TARGET)
  if(${setting})
    list(APPEND onnxfold_toolchain -D${setting}=${${setting}})
    string(APPEND onnxfold_toolchain_key ${${setting}})
  endif()
endforeach()
if(CMAKE_TOOLCHAIN_FILE)
  list(APPEND onnxfold_toolchain -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE})
  cmake_path(GET CMAKE_TOOLCHAIN_FILE STEM toolchain_name)
  string(APPEND onnxfold_toolchain_key ${toolchain_name} ${CMAKE_CXX_COMPILER_VERSION})
endif()

# onnxfold_pip_download(FOLDER REQUIREMENTS ARGUMENT...) unpacks the one file that pip downloads into
# FOLDER/source. pip knows the user's index, proxy and certificates, and checks the hash.
function(onnxfold_pip_download folder requirements)
  execute_process(
    COMMAND ${CMAKE_COMMAND} -E env --modify PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/fetch
            ${Python_EXECUTABLE} -B -m pip download --quiet --disable-pip-version-check --no-deps --require-hashes
            --dest ${folder} -r ${requirements} ${ARGN}
    COMMAND_ERROR_IS_FATAL ANY)
  file(GLOB archive ${folder}/*.whl ${folder}/*.tar.gz)
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${folder}/source)
endfunction()

# onnxfold_fetch(VARIABLE PACKAGE VERSION SHA256) names the folder of an unpacked source distribution.
function(onnxfold_fetch variable package version hash)
  set(folder ${ONNXFOLD_DEPS_DIR}/${package}-${version})
  file(LOCK ${folder} DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS ${folder}/done)
    message(STATUS "Fetching the sources in ${package} ${version}")
    file(WRITE ${folder}/requirements.txt "${package}==${version} --hash=sha256:${hash}\n")
    onnxfold_pip_download(${folder} ${folder}/requirements.txt --no-binary=:all: --no-build-isolation --use-pep517)
    file(TOUCH ${folder}/done)
  endif()
  set(${variable} ${folder}/source/${package}-${version} PARENT_SCOPE)
endfunction()

# onnxfold_build_project(RECIPE FOLDER ARGUMENT...) builds the CMake project RECIPE in FOLDER/build, and
# leaves FOLDER/done.
function(onnxfold_build_project recipe folder)
  set(jobs $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  if(NOT jobs)
    cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
  endif()
  execute_process(
    COMMAND ${CMAKE_COMMAND} -S ${recipe} -B ${folder}/build -G ${CMAKE_GENERATOR} --log-level=WARNING
            --no-warn-unused-cli -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} ${ARGN}
    COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_COMMAND} --build ${folder}/build --parallel ${jobs} COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${folder}/done)
endfunction()

# onnxfold_build_pinned(VARIABLE NAME SOURCES ARGUMENT...) builds by the recipe pinned/NAME.cmake, and
# names the folder that holds the result.
function(onnxfold_build_pinned variable name sources)
  set(recipes ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pinned)
  file(SHA256 ${recipes}/CMakeLists.txt common_hash)
  file(SHA256 ${recipes}/${name}.cmake recipe_hash)
  string(SHA256 key "${common_hash}${recipe_hash}${sources}${onnxfold_toolchain_key}")
  string(SUBSTRING ${key} 0 12 key)
  set(folder ${ONNXFOLD_DEPS_DIR}/${name}-${key})
  file(LOCK ${folder} DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS ${folder}/done)
    message(STATUS "Building ${name}, once")
    onnxfold_build_project(${recipes} ${folder} -DNAME=${name} -DROOT=${sources} ${onnxfold_toolchain} ${ARGN})
  endif()
  set(${variable} ${folder}/build PARENT_SCOPE)
endfunction()

# onnxfold_import_pinned(TARGET NAME SOURCES INCLUDE_FOLDER...) builds a library and makes it a target.
function(onnxfold_import_pinned target name sources)
  onnxfold_build_pinned(folder ${name} ${sources})
  add_library(${target} STATIC IMPORTED)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION ${folder}/lib${name}.a
    INTERFACE_INCLUDE_DIRECTORIES "${ARGN}"
    INTERFACE_LINK_LIBRARIES Threads::Threads)
endfunction()
