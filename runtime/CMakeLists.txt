dimscope_layer(dimscope_runtime FOLDERS . USES dimscope_model)
