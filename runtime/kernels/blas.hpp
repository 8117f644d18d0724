#pragma once

namespace dimscope {

/// The routines of OpenBLAS that we use, with CBLAS's signatures. Each runs on the calling thread alone.
struct Blas {
  static constexpr int row_major = 101;
  static constexpr int as_stored = 111;
  static constexpr int transposed = 112;

  template <class T>
  using Gemm = void (*)(int layout, int a_form, int b_form, int m, int n, int k, T alpha, const T* a, int lda,
                        const T* b, int ldb, T beta, T* c, int ldc);
  template <class T>
  using Gemv = void (*)(int layout, int a_form, int m, int n, T alpha, const T* a, int lda, const T* x, int x_step,
                        T beta, T* y, int y_step);

  Gemm<float> sgemm = nullptr;
  Gemm<double> dgemm = nullptr;
  Gemv<float> sgemv = nullptr;
  Gemv<double> dgemv = nullptr;
};

/// Loads the library on the first call, because loading it starts a thread for each core, which a command with no large
/// product should not pay for. Fails if it is not installed. Thread-safe.
const Blas& blas();

}  // namespace dimscope
