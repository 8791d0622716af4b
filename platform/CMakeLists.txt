# Behind each header stands one source file for each system: here if the standard library is enough,
# and otherwise in the system's folder. Linux is POSIX with better hints.
if(WIN32)
  file(GLOB sources CONFIGURE_DEPENDS *.cc windows/*.cc)
else()
  file(GLOB sources CONFIGURE_DEPENDS *.cc posix/*.cc)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(TRANSFORM sources REPLACE "/posix/hints.cc$" "/linux/hints.cc")
  endif()
endif()

add_library(onnxfold_platform STATIC ${sources})
onnxfold_unite_by_folder(onnxfold_platform ${sources})
target_include_directories(onnxfold_platform PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(onnxfold_platform PUBLIC absl::statusor absl::strings Threads::Threads ${CMAKE_DL_LIBS})
