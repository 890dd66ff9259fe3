set(LOUPE_WIDGET_HEADERS
  <QAction> <QApplication> <QBoxLayout> <QCheckBox> <QComboBox> <QHeaderView> <QKeyEvent> <QLabel> <QLineEdit> <QMenu>
  <QPainter> <QPushButton> <QStackedWidget> <QTableView> <QTimer> <QToolButton> <QTreeView>)

# Precompiles a list of libraries' headers, for the layers that follow LOUPE_PRECOMPILED to it. The project's own
# headers stay out, so that an edit never compiles these again.
function(loupe_precompiled name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LINK")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE fmt::fmt ${arg_LINK})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <charconv> <cmath> <filesystem> <functional> <map> <memory> <mutex> <numeric>
    <optional> <ranges> <set> <span> <stop_token> <string> <unordered_map> <unordered_set> <variant> <vector>
    <fmt/format.h> ${arg_HEADERS})
endfunction()

# Most of a file's compile time goes to templates that its neighbours use too, so a target compiles as one unit,
# unless LOUPE_UNITY is off.
function(loupe_compile_as_one target precompiled)
  target_precompile_headers(${target} REUSE_FROM ${precompiled})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LOUPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(loupe_run_moc target)
  set_target_properties(${target} PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
  if(LOUPE_UNITY)
    # CMake would add it only after it has made the unit.
    set(moc_output ${CMAKE_CURRENT_BINARY_DIR}/${target}_autogen/mocs_compilation.cpp)
    set_source_files_properties(${moc_output} PROPERTIES GENERATED ON SKIP_AUTOGEN ON)
    target_sources(${target} PRIVATE ${moc_output})
  endif()
endfunction()

# Lets a target, and those that link it, include the headers of the current directory's FOLDER. There is no other way
# to them, so a layer that includes one that it does not link fails to compile.
function(loupe_offer_headers target folder)
  # Windows lets few users make links, so a build there does not check the layers.
  if(CMAKE_HOST_WIN32)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    return()
  endif()
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  file(RELATIVE_PATH parent ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  get_filename_component(tier ${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${root}/${parent}/${tier})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${root}/${parent}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# Names the library that holds a layer's code.
function(loupe_library_of layer result)
  set(library loupe_${layer})
  if(LOUPE_UNITY)
    get_target_property(library ${library} ALIASED_TARGET)
  endif()
  set(${result} ${library} PARENT_SCOPE)
endfunction()

# Builds the folder TIER/NAME as the library loupe_NAME, unless it is given another NAME. It USES other layers, which
# must have been declared before it, so that there can be no circle. LINK and PRIVATE name the libraries of its headers
# and of its sources.
#
# With LOUPE_UNITY, the layers that are declared under one LOUPE_UNIT share a library, of which loupe_NAME is an alias.
# Only a build without it, as the linters make, keeps each of them from the headers of the others.
function(loupe_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "QT" "NAME" "USES;LINK;PRIVATE")
  if(NOT arg_NAME)
    get_filename_component(arg_NAME ${folder} NAME)
  endif()
  set(target loupe_${arg_NAME})
  if(LOUPE_UNITY)
    set(target unit_${LOUPE_UNIT})
  endif()
  if(NOT TARGET ${target})
    add_library(${target} STATIC)
    loupe_compile_as_one(${target} ${LOUPE_PRECOMPILED})
  endif()

  foreach(used IN LISTS arg_USES)
    if(NOT TARGET loupe_${used})
      message(FATAL_ERROR "${arg_NAME} cannot use ${used}, which is not declared before it")
    endif()
    loupe_library_of(${used} library)
    if(NOT library STREQUAL target)
      target_link_libraries(${target} PUBLIC ${library})
    endif()
  endforeach()
  if(LOUPE_UNITY)
    add_library(loupe_${arg_NAME} ALIAS ${target})
  endif()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "${LOUPE_OTHER_SYSTEMS}")
  target_sources(${target} PRIVATE ${sources})
  target_link_libraries(${target} PUBLIC ${arg_LINK} PRIVATE ${arg_PRIVATE})
  loupe_offer_headers(${target} ${folder})
  if(arg_QT)
    loupe_run_moc(${target})
  endif()
  # Highway compiles such a file once for each kind of processor, by including it again.
  list(FILTER sources INCLUDE REGEX "(_kernel|/kernels/[a-z_]+)\\.cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Writes a folder's text files of one extension into a layer, as a function that gives their names and texts.
function(loupe_embed_folder layer folder extension function)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.${extension})
  set(rows "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(REGEX REPLACE "\\.${extension}$" "" name ${name})
    string(APPEND rows "    {\"${name}\", R\"file(${text})file\"sv},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <span>
#include <string_view>

namespace loupe {
std::span<const std::pair<std::string_view, std::string_view>> @function@() {
  using std::operator""sv;
  static constexpr std::pair<std::string_view, std::string_view> kFiles[]{
@rows@  };
  return kFiles;
}
}  // namespace loupe
]])
  loupe_library_of(${layer} library)
  target_sources(${library} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
