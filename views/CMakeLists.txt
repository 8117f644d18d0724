dimscope_layer(dimscope_views FOLDERS layout reports USES dimscope_passes)
target_link_libraries(dimscope_views PRIVATE nlohmann_json::nlohmann_json)

if(DIMSCOPE_WINDOW)
  dimscope_layer(dimscope_panels FOLDERS canvas panels USES dimscope_views imgui::imgui)
endif()
