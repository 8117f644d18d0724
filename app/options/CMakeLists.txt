# What the command line and the window share: the options, and opening a file as they say.
find_package(CLI11 REQUIRED)
dimscope_layer(dimscope_options FOLDERS . USES dimscope_passes)
target_link_libraries(dimscope_options PRIVATE CLI11::CLI11)
