# The probe is built on the user's machine, against whichever llama.cpp they have. packaging/engines.sh does that.
cmake_minimum_required(VERSION 3.21)
project(TensorloupeProbe LANGUAGES CXX)

set(LLAMA_CPP "" CACHE PATH "Where llama.cpp is installed, or its checkout, or a build folder within that")
set(places PATHS ${LLAMA_CPP} ${LLAMA_CPP}/.. NO_DEFAULT_PATH REQUIRED)
find_path(LLAMA_HEADERS llama.h PATH_SUFFIXES include ${places})
find_path(GGML_HEADERS ggml.h PATH_SUFFIXES ggml/include include ${places})

add_executable(probe probe.cpp)
target_compile_features(probe PRIVATE cxx_std_20)
target_include_directories(probe SYSTEM PRIVATE ${LLAMA_HEADERS} ${GGML_HEADERS})
foreach(name llama ggml ggml-base)
  find_library(${name}_LIBRARY ${name} PATH_SUFFIXES bin build/bin lib lib64 ${places})
  target_link_libraries(probe PRIVATE ${${name}_LIBRARY})
endforeach()

# A build that has a backend for each kind of processor keeps those beside its programs.
get_filename_component(libraries ${llama_LIBRARY} DIRECTORY)
target_compile_definitions(probe PRIVATE BACKEND_FOLDER="${libraries}/../bin")

file(STRINGS ${LLAMA_HEADERS}/llama.h states_its_version REGEX " llama_version\\(")
if(states_its_version)
  target_compile_definitions(probe PRIVATE ENGINE_VERSION=llama_version)
else()
  target_compile_definitions(probe PRIVATE ENGINE_VERSION=ggml_commit)
endif()
