#include <algorithm>
#include <array>
#include <ranges>
#include <string>

#include "passes/compiler/decompositions/composite.hpp"

namespace dimscope::lowering {
namespace {

/// One letter a dim. The dims under an ellipsis get digits, counted so that they line up from the right.
std::string spell_out(std::string_view labels, std::int64_t rank, std::int64_t widest_ellipsis) {
  const std::size_t ellipsis = labels.find("...");
  if (ellipsis == std::string_view::npos) return std::string(labels);
  std::string spelled(labels.substr(0, ellipsis));
  for (std::int64_t i = widest_ellipsis - (rank - std::ssize(labels) + 3); i < widest_ellipsis; ++i) {
    spelled += static_cast<char>('0' + i);
  }
  return spelled.append(labels.substr(ellipsis + 3));
}

struct Equation {
  std::vector<std::string> operands;
  std::string all;  ///< The result's labels, then the summed ones in order of appearance.
  std::size_t result_rank = 0;
};

Equation parse_equation(std::string text, const std::vector<Tensor>& tensors) {
  std::erase(text, ' ');
  const std::size_t arrow = text.find("->");
  if (arrow == std::string::npos) fail("we lower einsum only with an explicit result");
  Equation equation;
  for (const auto part : std::views::split(text.substr(0, arrow), ',')) {
    equation.operands.emplace_back(part.begin(), part.end());
  }
  if (equation.operands.size() != tensors.size()) fail("its equation does not fit its operands");
  std::int64_t widest = 0;
  for (const auto& [labels, tensor] : std::views::zip(equation.operands, tensors)) {
    if (labels.contains("...")) widest = std::max(widest, tensor.rank() - std::ssize(labels) + 3);
  }
  if (widest > 10) fail("its ellipsis stands for too many dims");
  const std::string result = text.substr(arrow + 2);
  equation.all = spell_out(result, std::ssize(result) - 3 + widest, widest);
  equation.result_rank = equation.all.size();
  for (auto&& [labels, tensor] : std::views::zip(equation.operands, tensors)) {
    labels = spell_out(labels, tensor.rank(), widest);
    for (const char label : labels) {
      if (std::ranges::count(labels, label) > 1) fail("we do not lower an einsum that takes a diagonal");
      if (!equation.all.contains(label)) equation.all += label;
    }
  }
  return equation;
}

/// Gives the operand every label's dim, in the common order.
Tensor aligned(Tensor operand, const std::string& labels, const std::string& all) {
  Dims dims;
  for (const char label : all) {
    dims.push_back(labels.contains(label) ? static_cast<std::int64_t>(labels.find(label)) : operand.rank());
    if (!labels.contains(label)) operand = operand.unsqueeze(operand.rank());
  }
  return operand.permute(dims);
}

Dims sizes_at(const Tensor& tensor, const Dims& dims) {
  Dims sizes;
  for (const std::int64_t dim : dims) sizes.push_back(tensor.size(dim));
  return sizes;
}

/// Multiplies two aligned operands and sums over `summed`, as one batched matrix product. Keeps the rank.
Tensor contract(const Tensor& left, const Tensor& right, const Dims& summed) {
  if (summed.empty()) return left * right;
  Dims shared;
  Dims only_left;
  Dims only_right;
  for (const std::int64_t dim : iota(left.rank())) {
    if (std::ranges::contains(summed, dim)) continue;
    (left.size(dim) == 1 ? only_right : right.size(dim) == 1 ? only_left : shared).push_back(dim);
  }
  const Dims batch = sizes_at(left, shared);
  const Dims rows = sizes_at(left, only_left);
  const Dims columns = sizes_at(right, only_right);
  const std::int64_t depth = element_count(sizes_at(left, summed));
  const Dims left_order = joined(joined(joined(shared, only_left), summed), only_right);
  const Dims right_order = joined(joined(joined(shared, summed), only_right), only_left);
  const Tensor a = left.permute(left_order).reshape({element_count(batch), element_count(rows), depth});
  const Tensor b = right.permute(right_order).reshape({element_count(batch), depth, element_count(columns)});
  const Dims sizes = joined(joined(joined(batch, rows), Dims(summed.size(), 1)), columns);
  return a.op("bmm", {b}).view(sizes).permute(inverse_of(left_order));
}

Tensor einsum(const Call& call) {
  std::vector<Tensor> tensors = call.tensors("tensors");
  if (tensors.size() > 2 && call.has("path")) fail("we do not lower an einsum with a contraction path");
  const Equation equation = parse_equation(call.text("equation"), tensors);
  for (auto&& [tensor, labels] : std::views::zip(tensors, equation.operands)) {
    tensor = aligned(tensor, labels, equation.all);
  }
  const Dims summable(std::from_range, iota(std::ssize(equation.all)) | std::views::drop(equation.result_rank));

  Tensor result = tensors.at(0);
  if (tensors.size() == 1) return summable.empty() ? result : result.sum(summable);
  for (std::size_t next = 1; next < tensors.size(); ++next) {
    Tensor other = tensors[next];
    Dims both;
    Dims left_alone;
    Dims right_alone;
    for (const std::int64_t dim : summable) {
      const auto spans = [&](const Tensor& tensor) { return tensor.size(dim) != 1; };
      if (std::ranges::any_of(tensors | std::views::drop(next + 1), spans) || (!spans(result) && !spans(other))) {
        continue;
      }
      (!spans(other) ? left_alone : spans(result) ? both : right_alone).push_back(dim);
    }
    if (!left_alone.empty()) result = result.sum(left_alone, true);
    if (!right_alone.empty()) other = other.sum(right_alone, true);
    result = contract(result, other, both);
  }
  Dims sizes = result.sizes();
  sizes.resize(equation.result_rank);
  return summable.empty() ? result : result.view(sizes);
}

constexpr auto decompositions = std::to_array<Decomposition>({{"einsum", einsum}});

}  // namespace

Decompositions einsum_decompositions() { return decompositions; }

}  // namespace dimscope::lowering
