dimscope_layer(dimscope_model FOLDERS .)
target_link_libraries(dimscope_model PRIVATE miniz::miniz nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
dimscope_flatbuffers(dimscope_model formats/bundled_program.fbs formats/etdump.fbs formats/external_data.fbs
                     formats/program.fbs)
dimscope_embed(dimscope_model operator_schemas operator_schemas.txt)
dimscope_embed(dimscope_model program_schema formats/program.fbs)
