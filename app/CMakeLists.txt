add_compile_definitions(LOUPE_VERSION="${PROJECT_VERSION}")

loupe_layer(loupe_cli FOLDERS cli PUBLIC loupe_formats loupe_merge loupe_packing loupe_profile loupe_export)
add_executable(tensorloupe-cli cli/main.cpp)
target_link_libraries(tensorloupe-cli PRIVATE loupe_cli)
install(TARGETS tensorloupe-cli)

if(LOUPE_WINDOW)
  loupe_layer(loupe_gui QT FOLDERS gui PUBLIC loupe_views loupe_formats Qt6::Network PRIVATE loupe_export)
  # Nothing refers to resources by name, so from a static library the linker would drop them.
  add_library(loupe_resources OBJECT ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
  set_target_properties(loupe_resources PROPERTIES AUTORCC ON)
  target_link_libraries(loupe_resources PRIVATE Qt6::Core)
  add_executable(tensorloupe gui/main.cpp)
  target_link_libraries(tensorloupe PRIVATE loupe_gui loupe_resources)
  install(TARGETS tensorloupe)
endif()
