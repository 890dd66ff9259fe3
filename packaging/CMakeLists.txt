set(icons ${PROJECT_SOURCE_DIR}/resources/icons)
install(FILES tensorloupe.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
install(FILES tensorloupe-mime.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages RENAME tensorloupe.xml)
install(FILES ${icons}/tensorloupe.svg DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
install(FILES ${icons}/tensorloupe.png DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/256x256/apps)

# A desktop reads its caches, not these files. A staged install leaves the caches to its package manager.
install(CODE "set(datadir \"${CMAKE_INSTALL_DATADIR}\")")
install(CODE [[
  if(NOT DEFINED ENV{DESTDIR})
    cmake_path(ABSOLUTE_PATH datadir BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    execute_process(COMMAND update-mime-database "${datadir}/mime" ERROR_QUIET)
    execute_process(COMMAND update-desktop-database "${datadir}/applications" ERROR_QUIET)
  endif()
]])
