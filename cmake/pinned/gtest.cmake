# For the tests of a cross build.
add_library(gtest STATIC ${ROOT}/googletest/src/gtest-all.cc ${ROOT}/googlemock/src/gmock-all.cc
                         ${ROOT}/googletest/src/gtest_main.cc)
target_include_directories(gtest PRIVATE ${ROOT}/googletest ${ROOT}/googletest/include ${ROOT}/googlemock
                                         ${ROOT}/googlemock/include)
target_compile_options(gtest PRIVATE -O0)
