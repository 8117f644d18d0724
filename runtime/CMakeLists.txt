dimscope_layer(dimscope_runtime FOLDERS . USES dimscope_model)
dimscope_flatbuffers(dimscope_runtime xnnpack/xnnpack_blob.fbs)

# Opened at run time, and only for a large product: see kernels/blas.cpp.
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
set_source_files_properties(kernels/blas.cpp PROPERTIES COMPILE_DEFINITIONS DIMSCOPE_OPENBLAS_PATH="${OPENBLAS_LIBRARY}")
target_link_libraries(dimscope_runtime PRIVATE ${CMAKE_DL_LIBS})
