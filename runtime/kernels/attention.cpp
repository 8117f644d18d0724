// The llama:: operators of ExecuTorch's LLM exporter. Their tensors are (batch, position, head, feature).

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "runtime/kernels/affine.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/matrix.hpp"
#include "runtime/tensor/typed.hpp"

namespace dimscope {
namespace {

void check_cache(const Tensor& value, const Tensor& cache) {
  require(value.rank() == 4 && cache.rank() == 4, "a value and its cache have ranks {} and {}, not 4", value.rank(),
          cache.rank());
  for (const int dim : {0, 2, 3}) {
    if (value.sizes[dim] == cache.sizes[dim]) continue;
    abort_process(fmt::format("{} does not fit a cache of {}", format_sizes(value.sizes), format_sizes(cache.sizes)));
  }
}

/// Checked in the bodies: the position is an input, which the static check does not know.
void store_at(const Tensor& value, const Tensor& cache, std::int64_t start) {
  const std::int64_t count = value.sizes[1];
  require(start < cache.sizes[1] && start <= cache.sizes[1] - count, "{} positions from {} overrun a cache of {}",
          count, start, cache.sizes[1]);
  if (start < 0) out_of_bounds(fmt::format("start_pos is {}", start));
  copy_elements(value, cache.sliced(1, start, count));
}

void store_by_index(const Tensor& value, const Tensor& cache, const Values<std::int64_t>& positions) {
  for (std::int64_t i = 0; i < positions.size(); ++i) {
    if (positions[i] < 0 || positions[i] >= cache.sizes[1]) {
      abort_process(fmt::format("index {} is outside a cache of {}", positions[i], cache.sizes[1]));
    }
    const std::int64_t batch = i / value.sizes[1];
    copy_elements(value.selected(0, batch).selected(0, i % value.sizes[1]),
                  cache.selected(0, batch).selected(0, positions[i]));
  }
}

Shapes infer_update_cache(const Call& call) {
  const Tensor& value = call.tensor("value");
  check_cache(value, call.tensor("cache"));
  require(!call.has("indices") || call.tensor("indices").sizes == Dims{value.sizes[0], value.sizes[1]},
          "indices does not have one item for each position of value");
  return {shape_of(call.tensor("cache")), {value.dtype, {1}}};
}

void run_update_cache(const Call& call) {
  fill_elements(call.out(1), 0);  // A token for the graph's sake, which nothing reads.
  if (!call.has("indices")) return store_at(call.tensor("value"), call.out(0), call.integer("start_pos"));
  store_by_index(call.tensor("value"), call.out(0), Values<std::int64_t>(call.tensor("indices")));
}

/// As (batch, position, head, feature), whichever way the call has it.
Tensor by_position(const Call& call, const Tensor& tensor) {
  return call.has("is_seq_at_dim_2") && call.boolean("is_seq_at_dim_2") ? tensor.transposed(1, 2) : tensor;
}

Shape attention_shape(const Call& call, const Tensor& keys, const Tensor& values) {
  const Tensor& query = call.tensor("query");
  require(query.rank() == 4 && keys.rank() == 4 && keys.sizes == values.sizes,
          "query, key and value do not have rank 4, or key and value differ");
  require(query.sizes[0] == keys.sizes[0] && query.sizes[3] == keys.sizes[3],
          "query and key differ in batch or features");
  const std::int64_t heads = by_position(call, query).sizes[2];
  const std::int64_t key_heads = by_position(call, keys).sizes[2];
  if (key_heads == 0 || heads % key_heads != 0) {
    abort_process(fmt::format("{} key heads do not divide {} query heads", key_heads, heads));
  }
  if (const Tensor* mask = call.optional_tensor("attn_mask")) {
    require(!call.boolean("is_causal"), "attn_mask and is_causal are both set");
    require(mask->rank() == 2, "attn_mask has rank {}, not 2", mask->rank());
    if (mask->sizes != Dims{by_position(call, query).sizes[1], by_position(call, keys).sizes[1]}) {
      abort_process("attn_mask does not have a row for each query and a column for each key");
    }
  }
  return {query.dtype == DType::int8 ? DType::float32 : query.dtype, query.sizes};
}

/// Softmax over the first `visible` scores; the rest become 0, as does a row that is masked throughout.
void normalise(float* scores, std::int64_t count, std::int64_t visible) {
  std::fill(scores + visible, scores + count, 0.0F);
  const float highest = *std::max_element(scores, scores + visible);
  if (highest == -std::numeric_limits<float>::infinity()) return std::fill(scores, scores + visible, 0.0F);
  float total = 0;
  for (std::int64_t i = 0; i < visible; ++i) total += scores[i] = std::exp(scores[i] - highest);
  for (std::int64_t i = 0; i < visible; ++i) scores[i] /= total;
}

/// How many keys take part: all under a mask, and otherwise those up to the last query's position.
std::int64_t key_count(const Call& call, std::int64_t queries, std::int64_t capacity) {
  if (call.has("attn_mask")) return capacity;
  const std::int64_t start = call.integer("start_pos");
  if (start < 0) out_of_bounds(fmt::format("start_pos is {}", start));
  if (start > capacity - queries) {
    abort_process(fmt::format("{} queries from {} overrun {} keys", queries, start, capacity));
  }
  return start + queries;
}

void attend(const Call& call, const Tensor& query, const Tensor& all_keys, const Tensor& all_values,
            const Tensor& out) {
  const std::int64_t queries = query.sizes[1];
  const std::int64_t heads = query.sizes[2];
  const std::int64_t count = key_count(call, queries, all_keys.sizes[1]);
  if (count == 0) return fill_elements(out, 0);
  const Tensor keys = converted(all_keys.sliced(1, 0, count), DType::float32);
  const Tensor values = converted(all_values.sliced(1, 0, count), DType::float32);
  const double scale = call.real_or("scale", 1 / std::sqrt(static_cast<double>(query.sizes[3])));
  const Tensor scaled = multiplied(query, scale);

  const bool is_causal = call.boolean("is_causal");
  const std::int64_t sharing = heads / keys.sizes[2];
  const double operations = 2.0 * queries * count * query.sizes[3];
  for_each_product(query.sizes[0] * heads, operations, [&](std::int64_t task) {
    const auto head_of = [&](const Tensor& tensor, std::int64_t shared_by) {
      return tensor.selected(0, task / heads).selected(1, task % heads / shared_by);
    };
    const Tensor scores = empty_tensor(DType::float32, {queries, count});
    linear(head_of(scaled, 1), head_of(keys, sharing), call.optional_tensor("attn_mask"), scores);
    for (std::int64_t row = 0; row < queries; ++row) {
      normalise(scores.as<float>() + row * count, count, is_causal ? count - queries + row + 1 : count);
    }
    linear(scores, head_of(values, sharing).transposed(0, 1), nullptr, head_of(out, 1));
  });
}

struct QuantizedOperand {
  const char* codes;
  const char* scales;
  const char* zero_points;
};
constexpr QuantizedOperand query_operand{"query", "q_scales", "q_zero_points"};
constexpr QuantizedOperand key_operand{"key", "k_scales", "k_zero_points"};
constexpr QuantizedOperand value_operand{"value", "v_scales", "v_zero_points"};

Shapes infer_attention(const Call& call) {
  const Shape shape = attention_shape(call, call.tensor("key"), call.tensor("value"));
  for (const auto& [codes, scales, zero_points] : {query_operand, key_operand, value_operand}) {
    if (call.tensor(codes).dtype != DType::int8) continue;
    Dims sizes = call.tensor(codes).sizes;
    sizes.back() = 1;
    for (const char* name : {scales, zero_points}) {
      require(call.has(name) && call.tensor(name).sizes == sizes, "{} does not have one item for each token", name);
    }
  }
  return {shape};
}

Tensor values_of(const Call& call, const QuantizedOperand& operand) {
  const Tensor& tensor = call.tensor(operand.codes);
  if (tensor.dtype != DType::int8) return by_position(call, tensor);
  const Affine affine = affine_of(call.tensor(operand.scales), &call.tensor(operand.zero_points), tensor.sizes[3]);
  return by_position(call, dequantized(affine, tensor));
}

void run_attention(const Call& call) {
  attend(call, values_of(call, query_operand), values_of(call, key_operand), values_of(call, value_operand),
         by_position(call, call.out()));
}

Shapes infer_cached_attention(const Call& call) {
  const Tensor& keys = call.tensor("key_cache");
  const Tensor& values = call.tensor("value_cache");
  check_cache(call.tensor("key"), keys);
  check_cache(call.tensor("value"), values);
  return {shape_of(keys), shape_of(values), attention_shape(call, keys, values)};
}

void run_cached_attention(const Call& call) {
  store_at(call.tensor("key"), call.out(0), call.integer("start_pos"));
  store_at(call.tensor("value"), call.out(1), call.integer("start_pos"));
  if (call.out(2).numel() > 0) attend(call, call.tensor("query"), call.out(0), call.out(1), call.out(2));
}

Kernel cache_update(std::string name) {
  const auto same_width = [](const Call& call) {
    return element_size(call.tensor("value").dtype) == element_size(call.tensor("cache").dtype);
  };
  return {.name = std::move(name),
          .infer = infer_update_cache,
          .run = run_update_cache,
          .guards = {dtype_in({"indices"}, {DType::int64}), default_dim_order({"indices", "cache", "value"}),
                     guard("value and cache have elements of one size", same_width).aborting()}};
}

/// Each query meets each key. Which dim holds the positions varies, so take the larger.
Cost attention_cost(const Call& call) {
  const Tensor& keys = call.tensor(call.has("key_cache") ? "key_cache" : "key");
  const auto positions = static_cast<double>(std::max(keys.size(1), keys.size(2)));
  return {static_cast<double>(call.tensor("query").numel()) * positions * 2 * operations_per_term(DType::float32)};
}

Kernel attention(Kernel kernel, const Names& operands) {
  kernel.extra_cost = attention_cost;
  constexpr DTypeSet before_half{DType::float32, DType::int8};
  kernel.guards = {dtype_in({"query"}, before_half).until({1, 3}),
                   dtype_in({"query"}, before_half | DTypeSet{DType::float16, DType::bfloat16}).since({1, 4}),
                   same_dtype(operands),
                   dtype_in({"attn_mask"}, {DType::float32}),
                   default_dim_order(operands),
                   default_dim_order({"attn_mask"})};
  return kernel;
}

}  // namespace

Kernels attention_kernels() {
  const Names plain{"query", "key", "value"};
  return {
      cache_update("llama::update_cache.out"),
      cache_update("llama::update_cache_with_indices.out"),
      attention({.name = "llama::custom_sdpa.out", .infer = infer_attention, .run = run_attention}, plain),
      attention({.name = "llama::custom_quantized_sdpa.out", .infer = infer_attention, .run = run_attention}, plain),
      attention({.name = "llama::sdpa_with_kv_cache.out", .infer = infer_cached_attention, .run = run_cached_attention},
                {"query", "key_cache", "value_cache"}),
  };
}

}  // namespace dimscope
