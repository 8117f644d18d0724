# Links no GUI library, so that it starts on a server. It hands over to dimscope-window for the window.
find_package(mimalloc REQUIRED)
add_executable(dimscope)
dimscope_sources(dimscope FOLDERS .)
target_link_libraries(dimscope PRIVATE dimscope_options dimscope_views mimalloc nlohmann_json::nlohmann_json)
if(DIMSCOPE_SANITIZE)
  target_compile_definitions(dimscope PRIVATE DIMSCOPE_SANITIZED)
endif()
