# `cmake --install` and the wheel share one layout: bin/, share/dimscope/ and, if bundled, lib/dimscope/.

option(DIMSCOPE_BUNDLE "Install the libraries that came from CMAKE_PREFIX_PATH too, so that nothing else is needed" ON)

if(SKBUILD)
  set(bin ${SKBUILD_SCRIPTS_DIR})
  set(data ${SKBUILD_DATA_DIR})
else()
  set(bin bin)
  set(data .)
endif()

set(programs dimscope)
if(TARGET dimscope-window)
  list(APPEND programs dimscope-window)
  install(FILES assets/dimscope.desktop DESTINATION ${data}/share/applications)
  install(FILES assets/mime.xml DESTINATION ${data}/share/mime/packages RENAME dimscope.xml)
  install(FILES assets/icon.svg DESTINATION ${data}/share/icons/hicolor/scalable/apps RENAME dimscope.svg)
endif()
install(TARGETS ${programs} DESTINATION ${bin})
install(DIRECTORY assets/examples DESTINATION ${data}/share/dimscope)
install(FILES LICENSE NOTICES.md DESTINATION ${data}/share/doc/dimscope)

if(DIMSCOPE_BUNDLE AND CMAKE_PREFIX_PATH)
  string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
  include(cmake/systems/${system}.cmake)
  set_target_properties(${programs} PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON
                                               BUILD_WITH_INSTALL_RPATH ON)
  configure_file(cmake/bundle.cmake.in bundle.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/bundle.cmake)
endif()
