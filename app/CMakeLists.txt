add_subdirectory(cli)
if(DIMSCOPE_WINDOW)
  add_subdirectory(window)
endif()
