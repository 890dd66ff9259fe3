find_package(hwy 1.0 REQUIRED)

add_library(highway INTERFACE)
if(hwy_VERSION VERSION_GREATER 1.0.3)
  target_link_libraries(highway INTERFACE hwy::hwy)
else()
  # model/reading/decode/kernels/vector_targets.cpp says why.
  target_include_directories(highway SYSTEM INTERFACE $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(highway INTERFACE LOUPE_WITHOUT_HIGHWAY_LIBRARY)
endif()
# Every 64-bit Arm has NEON. The kernels keep vectors in arrays and structs, which SVE does not allow.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(highway INTERFACE HWY_COMPILE_ONLY_STATIC)
endif()
