add_compile_definitions(LOUPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

add_library(loupe_exercise STATIC support/exercise.cpp)
target_link_libraries(loupe_exercise PUBLIC loupe_formats loupe_health loupe_packing)
add_subdirectory(fuzz)
if(NOT LOUPE_TESTS)
  return()
endif()

find_package(Qt6 REQUIRED COMPONENTS Test)
set(CMAKE_AUTOMOC ON)
add_library(loupe_test_support STATIC support/files.cpp support/models.cpp support/tensors.cpp)
target_link_libraries(loupe_test_support PUBLIC loupe_exercise Qt6::Test PRIVATE hwy::hwy)
add_library(loupe_window_driver STATIC support/window_driver.cpp)
target_link_libraries(loupe_window_driver PUBLIC loupe_gui loupe_test_support)

# Makes a test program of each *_test.cpp below a folder.
function(loupe_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE loupe_test_support ${ARGN})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name} COMMAND ${name})
    # Qt's own locks are invisible to ThreadSanitizer, since Qt is not built with it.
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
      "XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR}/config;QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=900000;TSAN_OPTIONS=ignore_noninstrumented_modules=1")
  endforeach()
endfunction()

loupe_tests(model loupe_items loupe_profile loupe_export nlohmann_json::nlohmann_json)
loupe_tests(views loupe_views)
loupe_tests(app/cli loupe_cli nlohmann_json::nlohmann_json)
loupe_tests(app/gui loupe_window_driver loupe_resources)
target_compile_definitions(launch_test PRIVATE LOUPE_WINDOW_PROGRAM="$<TARGET_FILE:tensorloupe>")
add_dependencies(launch_test tensorloupe)

add_subdirectory(bench)

add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install_test PROPERTIES ENVIRONMENT "TSAN_OPTIONS=ignore_noninstrumented_modules=1")
