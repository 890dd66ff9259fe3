add_compile_definitions(LOUPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

add_library(loupe_exercise STATIC support/exercise.cpp)
target_link_libraries(loupe_exercise PUBLIC loupe_diagram loupe_memory loupe_merge)
loupe_offer_headers(loupe_exercise support)
if(UNIX)
  add_subdirectory(fuzz)
  loupe_offer_headers(fuzz_parser fuzz)
endif()
if(NOT LOUPE_TESTS)
  return()
endif()

add_executable(puppet puppet/puppet.cpp)
target_link_libraries(puppet PRIVATE loupe_io)
set_target_properties(puppet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(puppet_program $<TARGET_FILE:puppet>)
# qemu-user leaves a child program to the real processor, so a script must start the emulator again.
if(UNIX AND CMAKE_CROSSCOMPILING_EMULATOR)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  set(puppet_program ${CMAKE_CURRENT_BINARY_DIR}/emulated_puppet)
  file(GENERATE OUTPUT ${puppet_program}
    CONTENT "#!/bin/sh\nexec '${emulator}' -0 \"$0\" '$<TARGET_FILE:puppet>' \"$@\"\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

file(GLOB_RECURSE support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/(exercise|qt_with_libcxx|window_driver)\\.cpp$|${LOUPE_OTHER_SYSTEMS}")
add_library(loupe_test_support STATIC ${support})
target_link_libraries(loupe_test_support PUBLIC loupe_exercise loupe_mix loupe_probe loupe_save Qt6::Test
  PRIVATE highway system_calls Qt6::Network)
target_compile_definitions(loupe_test_support PRIVATE LOUPE_PUPPET="${puppet_program}")
add_dependencies(loupe_test_support puppet)
loupe_compile_as_one(loupe_test_support precompiled_qt)
# Our libraries need these too, so they must be linked whether or not a test uses its support.
add_library(qt_with_libcxx OBJECT support/qt_with_libcxx.cpp)
target_link_libraries(qt_with_libcxx PRIVATE Qt6::Core)
if(LOUPE_WINDOW)
  add_library(loupe_window_driver STATIC support/window_driver.cpp)
  target_link_libraries(loupe_window_driver PUBLIC loupe_gui loupe_test_support)
  target_precompile_headers(loupe_window_driver REUSE_FROM precompiled_widgets)
endif()
if(LOUPE_WINDOW AND UNIX)
  add_subdirectory(bench)
endif()

# A test runs once, so optimising it would cost more than it saves.
add_compile_options(-O0)

# Makes a test program of each *_test.cpp below a folder.
function(loupe_tests folder precompiled)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  list(FILTER sources EXCLUDE REGEX "${LOUPE_OTHER_SYSTEMS}")
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE qt_with_libcxx loupe_test_support ${ARGN})
    loupe_compile_as_one(${name} ${precompiled})
    loupe_run_moc(${name})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${name} COMMAND ${name})
    # Qt's own locks are invisible to ThreadSanitizer, since Qt is not built with it.
    set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
      "XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR}/config;XDG_DATA_HOME=${CMAKE_CURRENT_BINARY_DIR}/data_home;QT_QPA_PLATFORM=offscreen;QTEST_FUNCTION_TIMEOUT=900000;TSAN_OPTIONS=ignore_noninstrumented_modules=1")
  endforeach()
endfunction()

# These need no GUI library, so they also build without LOUPE_WINDOW.
loupe_precompiled(precompiled_tests HEADERS <QTest> <random> LINK Qt6::Test)
loupe_tests(model precompiled_tests loupe_items loupe_profile nlohmann_json::nlohmann_json)
loupe_tests(app/cli precompiled_tests loupe_cli nlohmann_json::nlohmann_json)
# These need the real engines, which `packaging/test.sh engines` sets up in the data folder that it names.
if(UNIX)
  loupe_tests(engines precompiled_tests loupe_cli nlohmann_json::nlohmann_json)
  set_tests_properties(real_engines_test PROPERTIES LABELS engines ENVIRONMENT "")
endif()
if(NOT LOUPE_WINDOW)
  return()
endif()

loupe_precompiled(precompiled_window_tests HEADERS <QTest> ${LOUPE_WIDGET_HEADERS} LINK Qt6::Test Qt6::Widgets Qt6::Network)
loupe_tests(views precompiled_window_tests loupe_gui)
target_compile_definitions(chart_test PRIVATE LOUPE_HAS_QT_CHARTS=$<TARGET_EXISTS:Qt6::Charts>)
loupe_tests(app/gui precompiled_window_tests loupe_window_driver loupe_resources)
target_compile_definitions(launch_test PRIVATE LOUPE_WINDOW_PROGRAM="$<TARGET_FILE:tensorloupe>")
add_dependencies(launch_test tensorloupe)

if(LINUX)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install_test PROPERTIES ENVIRONMENT "TSAN_OPTIONS=ignore_noninstrumented_modules=1")
endif()
