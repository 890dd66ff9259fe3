add_executable(decode_bench decode_bench.cpp)
target_link_libraries(decode_bench PRIVATE loupe_decode highway ${CMAKE_DL_LIBS})

add_executable(division_bench division_bench.cpp)
target_link_libraries(division_bench PRIVATE loupe_comparing loupe_series)

add_executable(window_bench window_bench.cpp)
target_link_libraries(window_bench PRIVATE loupe_window_driver loupe_resources)
target_precompile_headers(window_bench REUSE_FROM precompiled_widgets)

set_target_properties(decode_bench division_bench window_bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(TARGET Qt6::Charts)
  add_executable(empty_window empty_window.cpp)
  target_link_libraries(empty_window PRIVATE Qt6::Charts)
  set_target_properties(empty_window PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
