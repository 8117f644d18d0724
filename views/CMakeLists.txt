dimscope_layer(dimscope_views FOLDERS facts layout reports USES dimscope_passes)
target_link_libraries(dimscope_views PRIVATE nlohmann_json::nlohmann_json)
foreach(file report.css explorer.html explorer.js graph_pane.js listing.js)
  string(MAKE_C_IDENTIFIER ${file} name)
  dimscope_embed(dimscope_views ${name} ${PROJECT_SOURCE_DIR}/assets/report/${file})
endforeach()

if(DIMSCOPE_WINDOW)
  dimscope_layer(dimscope_state FOLDERS state USES dimscope_views)
  target_link_libraries(dimscope_state PRIVATE nlohmann_json::nlohmann_json)
  dimscope_layer(dimscope_panels FOLDERS canvas panels USES dimscope_state imgui::imgui ${IMPLOT_LIBRARY})

  # The fonts come with the toolchain, or from the system's packages of the same families.
  function(dimscope_font name)
    find_file(
      DIMSCOPE_${name}
      NAMES ${ARGN} REQUIRED
      PATHS ${CMAKE_PREFIX_PATH} ENV CONDA_PREFIX /usr/share/fonts
      PATH_SUFFIXES fonts truetype/ubuntu truetype/dejavu TTF dejavu-sans-fonts dejavu-sans-mono-fonts)
    dimscope_embed(dimscope_panels ${name} ${DIMSCOPE_${name}})
  endfunction()
  dimscope_font(text_font Ubuntu-R.ttf DejaVuSans.ttf)
  dimscope_font(bold_font Ubuntu-M.ttf DejaVuSans-Bold.ttf)
  dimscope_font(mono_font SourceCodePro-Medium.ttf DejaVuSansMono.ttf)
  dimscope_font(symbol_font DejaVuSans.ttf)
endif()
