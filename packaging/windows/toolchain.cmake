# MinGW-w64 on Debian. libraries.sh fills the root.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

get_filename_component(windows_root ${CMAKE_CURRENT_LIST_DIR}/../../build/windows/root/usr ABSOLUTE)
set(CMAKE_FIND_ROOT_PATH ${windows_root} /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ZLIB_USE_STATIC_LIBS ON)
# moc and rcc run during the build, so they are this machine's.
set(QT_HOST_PATH /usr CACHE PATH "")
file(GLOB host_packages /usr/lib/*-linux-gnu/cmake/Qt6HostInfo)
get_filename_component(host_packages ${host_packages} DIRECTORY)
set(QT_HOST_PATH_CMAKE_DIR ${host_packages} CACHE PATH "")
