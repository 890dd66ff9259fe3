set(data ${CMAKE_INSTALL_DATADIR})
set(icons ${PROJECT_SOURCE_DIR}/resources/icons)
install(FILES ${icons}/tensorloupe.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
foreach(size 32 48 64 128 256)
  install(FILES ${icons}/tensorloupe-${size}.png DESTINATION ${data}/icons/hicolor/${size}x${size}/apps
    RENAME tensorloupe.png)
endforeach()
install(FILES desktop/mime.xml DESTINATION ${data}/mime/packages RENAME tensorloupe.xml)
configure_file(desktop/metainfo.xml.in org.tensorloupe.tensorloupe.metainfo.xml @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/org.tensorloupe.tensorloupe.metainfo.xml DESTINATION ${data}/metainfo)
install(FILES man/tensorloupe.1 man/tensorloupe-cli.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The prefix is known only when installing.
install(CODE "
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])
  set(datadir [[${data}]])
  set(scratch [[${CMAKE_CURRENT_BINARY_DIR}]])")
install(SCRIPT desktop/register.cmake)
