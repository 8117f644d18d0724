#include "runtime/kernels/blas.hpp"

#include <dlfcn.h>

#include <optional>

namespace dimscope {
namespace {

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

std::optional<Blas> load() {
  // First through the executable's own search path, then where the build found it.
  void* library = dlopen("libopenblas.so.0", RTLD_LAZY);
  if (library == nullptr) library = dlopen(DIMSCOPE_OPENBLAS_PATH, RTLD_LAZY);
  if (library == nullptr) return std::nullopt;

  // We split products over our own threads. The library's would only spin beside them.
  if (void (*set_threads)(int) = nullptr; find(library, "openblas_set_num_threads", set_threads)) set_threads(1);
  if (int (*end_threads)() = nullptr; find(library, "blas_thread_shutdown_", end_threads)) end_threads();

  Blas routines;
  const bool complete = find(library, "cblas_sgemm", routines.sgemm) && find(library, "cblas_dgemm", routines.dgemm) &&
                        find(library, "cblas_sgemv", routines.sgemv) && find(library, "cblas_dgemv", routines.dgemv);
  return complete ? std::optional(routines) : std::nullopt;
}

}  // namespace

const Blas* blas() {
  static const std::optional<Blas> routines = load();
  return routines ? &*routines : nullptr;
}

}  // namespace dimscope
