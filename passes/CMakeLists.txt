dimscope_layer(dimscope_passes FOLDERS . USES dimscope_runtime)
