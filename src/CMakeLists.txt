generate_tables(dialect/type_rule op-interface)
generate_tables(dialect/stablehlo/ops dialect enum attrdef op)
generate_tables(dialect/stablehlo/chlo dialect op)
generate_tables(dialect/ttnn/ops dialect enum attrdef op)
generate_tables(dialect/ttnn/ttcore dialect typedef)
add_custom_target(tables DEPENDS ${generated})

# Makes an object library of every source under the folders that follow `name`.
function(add_layer name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# The runtime is not given LLVM's headers, so it can't come to depend on them.
add_layer(runtime runtime)

add_layer(compiler api device dialect frontend host/lower passes report)
add_dependencies(compiler tables)
target_include_directories(compiler SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(compiler PUBLIC llvm)
target_precompile_headers(compiler PRIVATE dialect/stablehlo/ops.h dialect/ttnn/ops.h
                          <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Pass/Pass.h> <llvm/ADT/TypeSwitch.h>)

add_layer(backend host/codegen host/ir host/plan)
target_link_libraries(backend PUBLIC llvm)
target_precompile_headers(backend PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <map> <sstream>)

add_library(tilewright SHARED)
target_link_libraries(tilewright PRIVATE runtime compiler backend)
target_include_directories(tilewright PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_options(tilewright PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:--no-undefined)
set_target_properties(tilewright PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

find_package(CLI11 REQUIRED)
add_executable(tilewright-cli cli/main.cpp cli/commands.cpp cli/files.cpp cli/npy.cpp cli/random.cpp)
target_include_directories(tilewright-cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tilewright-cli PRIVATE TILEWRIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tilewright-cli PRIVATE tilewright CLI11::CLI11)
set_target_properties(tilewright-cli PROPERTIES OUTPUT_NAME tilewright)

if(TILEWRIGHT_TESTS)
  add_executable(tilewright-opt cli/opt.cpp)
  target_link_libraries(tilewright-opt PRIVATE runtime compiler backend)
endif()
