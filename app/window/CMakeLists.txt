# The application without a screen, which tests drive headless, and the executable that gives it one.
dimscope_layer(dimscope_application FOLDERS control shell USES dimscope_panels)

add_executable(dimscope-window)
dimscope_sources(dimscope-window FOLDERS desktop)
target_link_libraries(dimscope-window PRIVATE dimscope_application dimscope_options glfw OpenGL::GL miniz::miniz)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/dimscope)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/assets/examples ${PROJECT_BINARY_DIR}/share/dimscope/examples SYMBOLIC)
