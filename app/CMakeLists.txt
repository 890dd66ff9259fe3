add_compile_definitions(LOUPE_VERSION="${PROJECT_VERSION}")

set(LOUPE_PRECOMPILED precompiled_core)
set(LOUPE_UNIT cli)
loupe_layer(cli USES memory merge mix probe profile save series PRIVATE CLI11::CLI11)
add_executable(tensorloupe-cli cli/main.cpp)
target_link_libraries(tensorloupe-cli PRIVATE loupe_cli)
install(TARGETS tensorloupe-cli)

if(LOUPE_WINDOW)
  set(LOUPE_PRECOMPILED precompiled_widgets)
  set(LOUPE_UNIT gui)
  loupe_layer(gui QT USES lineup_page mix_page explore_page run_page LINK Qt6::Network)
  # Nothing refers to resources by name, so from a static library the linker would drop them.
  add_library(loupe_resources OBJECT ${PROJECT_SOURCE_DIR}/resources/resources.qrc)
  set_target_properties(loupe_resources PROPERTIES AUTORCC ON)
  # A cross-build runs this machine's rcc, which may know of Zstandard though the other Qt does not.
  if(NOT QT_FEATURE_zstd)
    set_target_properties(loupe_resources PROPERTIES AUTORCC_OPTIONS --no-zstd)
  endif()
  target_link_libraries(loupe_resources PRIVATE Qt6::Core)
  add_executable(tensorloupe WIN32 MACOSX_BUNDLE gui/main.cpp)
  target_link_libraries(tensorloupe PRIVATE loupe_gui loupe_resources)
  target_precompile_headers(tensorloupe REUSE_FROM precompiled_widgets)
  install(TARGETS tensorloupe BUNDLE DESTINATION .)
endif()

if(WIN32)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/windows/program.rc.in program.rc @ONLY)
  # It is a library, so that it is compiled without the programs' flags.
  add_library(program_resources OBJECT ${CMAKE_CURRENT_BINARY_DIR}/program.rc)
  target_link_libraries(tensorloupe-cli PRIVATE program_resources)
  # Scripts start it often, and the runtime's DLLs take a quarter of a start. MSYS2's libraries need those DLLs.
  if(CMAKE_CROSSCOMPILING)
    target_link_options(tensorloupe-cli PRIVATE -static)
  endif()
  if(LOUPE_WINDOW)
    target_link_libraries(tensorloupe PRIVATE program_resources)
    # Our own main reads the arguments, in Unicode.
    set_target_properties(tensorloupe PROPERTIES qt_no_entrypoint ON)
  endif()
elseif(APPLE AND LOUPE_WINDOW)
  configure_file(${PROJECT_SOURCE_DIR}/packaging/macos/Info.plist.in Info.plist @ONLY)
  set(icon ${PROJECT_SOURCE_DIR}/resources/icons/tensorloupe.icns)
  target_sources(tensorloupe PRIVATE ${icon})
  set_target_properties(tensorloupe PROPERTIES RESOURCE ${icon}
    MACOSX_BUNDLE_INFO_PLIST ${CMAKE_CURRENT_BINARY_DIR}/Info.plist)
endif()
