# LLVM and MLIR as static archives, and TableGen.
#
# Debian's own CMake targets pull in the shared libLLVM, which must never share a process with a
# static copy. So the archives are named here.

find_program(LLVM_CONFIG NAMES llvm-config-22 REQUIRED)

function(ask_llvm_config variable)
  execute_process(COMMAND ${LLVM_CONFIG} ${ARGN} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer)
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()

ask_llvm_config(LLVM_PREFIX --prefix)
ask_llvm_config(llvm_archives --link-static --libfiles
                orcjit x86codegen aarch64codegen scalaropts)

set(mlir_archives
    OptLib RemarkStreamer PluginsLib Debug Observers IRDL Transforms TransformUtils Rewrite RewritePDL PDLToPDLInterp
    PDLInterpDialect PDLDialect Pass Analysis Parser AsmParser BytecodeReader BytecodeWriter
    BytecodeOpInterface FuncDialect CallInterfaces ControlFlowInterfaces DataLayoutInterfaces
    FunctionInterfaces InferIntRangeInterface InferTypeOpInterface LoopLikeInterface
    SideEffectInterfaces ViewLikeInterface Presburger IR Support)
list(TRANSFORM mlir_archives REPLACE "(.+)" "${LLVM_PREFIX}/lib/libMLIR\\1.a")

find_package(Threads REQUIRED)
add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${LLVM_PREFIX}/include)
target_link_libraries(llvm INTERFACE ${mlir_archives} ${llvm_archives} z zstd Threads::Threads)
target_link_options(llvm INTERFACE LINKER:--gc-sections)

# Runs mlir-tblgen on src/<stem>.td for each kind, into <stem>[_<kind>].{h,cpp}.inc, and adds the
# files to `generated`. The kinds `op` and `op-interface` take no suffix.
function(generate_tables stem)
  set(suffix_dialect _dialect)
  set(suffix_enum _enums)
  set(suffix_attrdef _attributes)
  set(suffix_typedef _types)
  get_filename_component(folder ${CMAKE_CURRENT_BINARY_DIR}/${stem} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  set(halves decls defs)
  set(extensions h cpp)
  foreach(kind IN LISTS ARGN)
    foreach(half extension IN ZIP_LISTS halves extensions)
      set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}${suffix_${kind}}.${extension}.inc)
      add_custom_command(
        OUTPUT ${output}
        COMMAND ${LLVM_PREFIX}/bin/mlir-tblgen -gen-${kind}-${half} --write-if-changed
                -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${LLVM_PREFIX}/include
                ${CMAKE_CURRENT_SOURCE_DIR}/${stem}.td -o ${output} -d ${output}.d
        DEPENDS ${stem}.td
        DEPFILE ${output}.d)
      list(APPEND generated ${output})
    endforeach()
  endforeach()
  set(generated ${generated} PARENT_SCOPE)
endfunction()
