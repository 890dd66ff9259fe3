add_compile_definitions(LOUPE_VERSION="${PROJECT_VERSION}")

loupe_layer(loupe_cli FOLDERS cli PUBLIC loupe_formats loupe_analysis loupe_export)
add_executable(tensorloupe-cli cli/main.cpp)
target_link_libraries(tensorloupe-cli PRIVATE loupe_cli)
install(TARGETS tensorloupe-cli)
