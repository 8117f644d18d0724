#include "runtime/kernels/families.hpp"
#include "runtime/typed.hpp"

namespace dimscope {
namespace {

void run_relu(const Call& call) {
  visit_real(call.tensor("self").dtype, [&]<class T>() {
    const Values<T> in(call.tensor("self"));
    const Results<T> out(call.out());
    for (std::int64_t i = 0; i < in.size(); ++i) out[i] = in[i] < 0 ? 0 : in[i];
    out.store();
  });
}

}  // namespace

Kernels activation_kernels() {
  return {
      {.name = "aten::relu.out",
       .infer = like_self,
       .run = run_relu,
       .guards = {same_dtype({"self", "out"}), dtype_in({"out"}, dtypes::realhbf16), same_dim_order({"self", "out"})}},
  };
}

}  // namespace dimscope
