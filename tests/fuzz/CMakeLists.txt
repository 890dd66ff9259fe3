set(parsers gguf safetensors zip pickle index)
if(NOT LOUPE_FUZZ)
  # Compiled but not linked, so that an ordinary build keeps the target from rotting.
  add_library(fuzz_parser OBJECT fuzz_parser.cpp)
  target_compile_definitions(fuzz_parser PRIVATE LOUPE_FUZZ_PARSER="gguf")
  return()
endif()

foreach(parser IN LISTS parsers)
  add_executable(fuzz_${parser} fuzz_parser.cpp)
  target_compile_definitions(fuzz_${parser} PRIVATE LOUPE_FUZZ_PARSER="${parser}")
  target_link_libraries(fuzz_${parser} PRIVATE loupe_exercise)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
endforeach()
