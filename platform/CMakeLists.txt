# Behind each header stands one source file for each system: here if the standard library is enough,
# and otherwise in the system's folder. Linux is POSIX with better hints, and a browser is POSIX without
# processes or mapping.
if(WIN32)
  file(GLOB sources CONFIGURE_DEPENDS *.cc cpu/*.cc windows/*.cc)
else()
  file(GLOB sources CONFIGURE_DEPENDS *.cc cpu/*.cc posix/*.cc)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(TRANSFORM sources REPLACE "/posix/hints.cc$" "/linux/hints.cc")
  elseif(EMSCRIPTEN)
    list(TRANSFORM sources REPLACE "/posix/(child_process|hints|mapped_file).cc$" "/browser/\\1.cc")
    list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/browser/page.cc)
  endif()
endif()

add_library(onnxfold_platform STATIC ${sources})
onnxfold_unite_by_folder(onnxfold_platform ${sources})
if(WIN32)
  target_compile_definitions(onnxfold_platform PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
endif()
target_include_directories(onnxfold_platform PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(onnxfold_platform PUBLIC absl::statusor absl::str_format absl::strings Threads::Threads ${CMAKE_DL_LIBS})
