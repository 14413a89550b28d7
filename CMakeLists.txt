cmake_minimum_required(VERSION 3.25)
project(Tilewright VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# libstdc++ 12 calls its own deprecated functions in std::stable_sort.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-deprecated-declarations
                    -ffunction-sections -fdata-sections -fno-semantic-interposition)

option(TILEWRIGHT_TESTS "Build the C++ tests, tilewright-opt and the benchmark's C++ part" OFF)

include(cmake/llvm.cmake)
add_subdirectory(src)
add_subdirectory(python)
if(TILEWRIGHT_TESTS)
  add_subdirectory(bench)
  add_subdirectory(tests/unit)
endif()
