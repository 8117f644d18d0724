dimscope_layer(dimscope_model FOLDERS .)
target_link_libraries(dimscope_model PRIVATE miniz::miniz nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
dimscope_flatbuffers(dimscope_model formats/bundled_program.fbs formats/etdump.fbs formats/external_data.fbs
                     formats/program.fbs)

# A file may hold any backend's operators, so its readers need the schemas of them all.
file(GLOB schema_tables CONFIGURE_DEPENDS graph/operator_schemas.txt ../runtime/backends/*/operator_schemas.txt)
set(all_schemas ${PROJECT_BINARY_DIR}/generated/operator_schemas.txt)
add_custom_command(OUTPUT ${all_schemas} COMMAND ${CMAKE_COMMAND} -E cat ${schema_tables} > ${all_schemas}
                   DEPENDS ${schema_tables})
dimscope_embed(dimscope_model operator_schemas ${all_schemas})
dimscope_embed(dimscope_model program_schema formats/program.fbs)
