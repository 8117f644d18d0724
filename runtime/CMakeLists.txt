dimscope_layer(dimscope_runtime FOLDERS . USES dimscope_model)
dimscope_flatbuffers(dimscope_runtime xnnpack/xnnpack_blob.fbs)
