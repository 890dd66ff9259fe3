# Runs at install time: writes the desktop entry, and tells the desktop of it.
cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY "${prefix}")
cmake_path(ABSOLUTE_PATH datadir BASE_DIRECTORY "${prefix}")

# By its whole path, since a desktop's PATH often lacks ~/.local/bin. xdg-open fails on quotes, so they are a
# last resort.
set(program "${bindir}/tensorloupe")
if(program MATCHES "[][ \t\"'\\\\<>~|&;$*?#()`]")
  string(REGEX REPLACE "[\"`$]" "\\\\\\\\\\0" program "${program}")
  set(program "\"${program}\"")
endif()
string(REPLACE "%" "%%" program "${program}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/tensorloupe.desktop.in" "${scratch}/tensorloupe.desktop" @ONLY)
file(INSTALL "${scratch}/tensorloupe.desktop" DESTINATION "${datadir}/applications")

# A desktop reads its caches, not these files. A staged install leaves the caches to its package manager.
if("$ENV{DESTDIR}" STREQUAL "")
  foreach(update "update-mime-database;${datadir}/mime" "update-desktop-database;${datadir}/applications")
    execute_process(COMMAND ${update} RESULT_VARIABLE failure ERROR_QUIET)
    if(failure)
      list(JOIN update " " update)
      message(WARNING "A double-click will not open checkpoints until this has run: ${update}")
    endif()
  endforeach()
endif()
