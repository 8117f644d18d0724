#include "runtime/kernels/blas.hpp"

#include "model/base/error.hpp"
#include "model/base/platform.hpp"

namespace dimscope {
namespace {

Blas load() {
  const SharedLibrary library("openblas", 0);
  // We split products over our own threads. The library's, if it was built with any, would only spin beside them.
  library.function<void (*)(int)>("openblas_set_num_threads")(1);
  if (library.has("blas_thread_shutdown_")) library.function<int (*)()>("blas_thread_shutdown_")();
  return {library.function<Blas::Gemm<float>>("cblas_sgemm"), library.function<Blas::Gemm<double>>("cblas_dgemm"),
          library.function<Blas::Gemv<float>>("cblas_sgemv"), library.function<Blas::Gemv<double>>("cblas_dgemv")};
}

}  // namespace

const Blas& blas() {
  static const Blas routines = within("dimscope needs OpenBLAS for large products", load);
  return routines;
}

}  // namespace dimscope
