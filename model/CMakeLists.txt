dimscope_layer(dimscope_model FOLDERS .)
target_link_libraries(dimscope_model PRIVATE miniz::miniz nlohmann_json::nlohmann_json)
target_link_libraries(dimscope_model PRIVATE flatbuffers::flatbuffers)
