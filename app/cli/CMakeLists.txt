# Links no GUI library, so that it starts on a server. It hands over to dimscope-window for the window.
add_executable(dimscope)
dimscope_sources(dimscope FOLDERS .)
target_link_libraries(dimscope PRIVATE dimscope_options dimscope_views nlohmann_json::nlohmann_json)
