add_compile_definitions(LOUPE_VERSION="${PROJECT_VERSION}")

set(LOUPE_PRECOMPILED precompiled_core)
loupe_layer(cli USES memory merge mix probe profile save series PRIVATE CLI11::CLI11)
add_executable(tensorloupe-cli cli/main.cpp)
target_link_libraries(tensorloupe-cli PRIVATE loupe_cli)
install(TARGETS tensorloupe-cli)

if(LOUPE_WINDOW)
  set(LOUPE_PRECOMPILED precompiled_widgets)
  loupe_layer(gui QT USES lineup_page mix_page explore_page run_page LINK Qt6::Network)
  # Nothing refers to resources by name, so from a static library the linker would drop them.
  add_library(loupe_resources OBJECT ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
  set_target_properties(loupe_resources PROPERTIES AUTORCC ON)
  target_link_libraries(loupe_resources PRIVATE Qt6::Core)
  add_executable(tensorloupe gui/main.cpp)
  target_link_libraries(tensorloupe PRIVATE loupe_gui loupe_resources)
  install(TARGETS tensorloupe)
endif()
