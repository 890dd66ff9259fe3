if(LOUPE_FUZZ)
  add_executable(fuzz_parser fuzz_parser.cpp scratch_folder.cpp)
  target_link_options(fuzz_parser PRIVATE -fsanitize=fuzzer)
else()
  # Compiled but not linked, so that an ordinary build keeps the target from rotting.
  add_library(fuzz_parser OBJECT fuzz_parser.cpp scratch_folder.cpp)
endif()
target_link_libraries(fuzz_parser PRIVATE loupe_exercise loupe_series ${RE2_LIBRARY})
