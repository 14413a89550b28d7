add_executable(probe probe.cpp)
target_compile_options(probe PRIVATE -march=native -ffp-contract=fast -mprefer-vector-width=512)
target_link_libraries(probe PRIVATE runtime Threads::Threads)
