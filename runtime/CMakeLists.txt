dimscope_layer(dimscope_runtime FOLDERS . USES dimscope_model)
file(GLOB blob_schemas CONFIGURE_DEPENDS backends/*/*.fbs)
dimscope_flatbuffers(dimscope_runtime ${blob_schemas})

# Not linked, but opened for the first large product: see kernels/blas.hpp. Its folder goes on the search path.
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
cmake_path(GET OPENBLAS_LIBRARY PARENT_PATH openblas_folder)
target_link_directories(dimscope_runtime INTERFACE ${openblas_folder})
