#include "views/layout/operator_kind.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

#include "model/base/text.hpp"

namespace dimscope {
namespace {

struct Family {
  OperatorKind kind;
  std::string_view parts;  ///< Any of which a name holds.
};

/// The first that fits decides.
constexpr Family families[] = {
    {OperatorKind::quantization, "quantize_per,quantize_affine,qparams,rescale,convert"},
    {OperatorKind::product, "conv,linear,mm,matmul,fully,embedding,attention,sdpa,lstm"},
    {OperatorKind::normalization, "norm"},
    {OperatorKind::pooling, "pool,mean,sum,reduce,amax,amin,argm,var,upsample,resize,topk"},
    {OperatorKind::activation, "elu,sigmoid,tanh,softmax,silu,swish,clamp,table"},
    {OperatorKind::movement,
     "copy,view,permute,transpose,reshape,cat,slice,split,clone,squeeze,expand,select,index,gather,pad,getitem,dim_"
     "order,flatten,alias,repeat,flip"},
};

}  // namespace

OperatorKind operator_kind(const Node& node) {
  if (node.kind != NodeKind::call) return OperatorKind::none;
  if (node.target == targets::delegate || node.target.starts_with("higher_order::")) return OperatorKind::container;
  const std::string name = lower_case(node.target == targets::view ? node.target : short_operator_name(node.target));
  const auto is_in_name = [&](const auto& part) { return name.contains(std::string_view(part)); };
  for (const Family& family : families) {
    if (std::ranges::any_of(std::views::split(family.parts, ','), is_in_name)) return family.kind;
  }
  return OperatorKind::arithmetic;
}

Color color_of(OperatorKind kind, const GraphPalette& palette) {
  constexpr Color colors[] = {Color::hex(0x3d7fd9), Color::hex(0x2fa36b), Color::hex(0xb8893a), Color::hex(0x21a0a8),
                              Color::hex(0x7d8bd6), Color::hex(0x8a93a1), Color::hex(0xa673d1), Color::hex(0x8fa63a)};
  return kind == OperatorKind::none ? palette.card : colors[std::to_underlying(kind)];
}

}  // namespace dimscope
