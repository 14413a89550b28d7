add_executable(call-overhead call_overhead.cpp)
target_link_libraries(call-overhead PRIVATE tilewright)
