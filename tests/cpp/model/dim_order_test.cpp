#include "model/tensor/dim_order.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "model/base/error.hpp"

namespace dimscope {
namespace {

constexpr Release old_compiler{1, 1, 0};
constexpr Release new_compiler{1, 6, 0};
const DimOrder nchw{0, 1, 2, 3};
const DimOrder nhwc{0, 2, 3, 1};

Dims any_sizes(std::int64_t smallest) {
  return *rc::gen::container<Dims>(*rc::gen::inRange(0, 6),
                                   rc::gen::resize(100, rc::gen::inRange<std::int64_t>(smallest, 5)));
}

DimOrder any_order(std::size_t rank) {
  DimOrder order = contiguous_order(rank);
  for (std::size_t i = 1; i < rank; ++i) {
    std::swap(order[i], order[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, i + 1))]);
  }
  return order;
}

/// Where each element lies, in logical order, by counting through memory. Independent of strides_for.
Dims offsets(const Dims& sizes, const DimOrder& order) {
  Dims places(element_count(sizes));
  for (std::int64_t offset = 0; offset < std::ssize(places); ++offset) {
    Dims index(sizes.size());
    std::int64_t rest = offset;
    for (std::size_t i = order.size(); i-- > 0; rest /= sizes[order[i]]) index[order[i]] = rest % sizes[order[i]];
    std::int64_t logical = 0;
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) logical = logical * sizes[dim] + index[dim];
    places[logical] = offset;
  }
  return places;
}

TEST_CASE("the three rules give the dim orders that ExecuTorch 1.1.0, 1.6.0 and torch gave") {
  const struct {
    Dims sizes, strides;
    DimOrder old_order, new_order, torch_order;
  } cases[] = {
      {{2, 3, 8, 8}, {192, 1, 24, 3}, nhwc, nhwc, nhwc},
      {{2, 1, 4, 4}, {16, 16, 4, 1}, nchw, nchw, nchw},
      {{2, 1, 4, 4}, {16, 1, 4, 1}, {0, 2, 1, 3}, nhwc, nhwc},
      {{2, 3, 1, 1}, {3, 1, 1, 1}, nchw, nchw, nchw},
      {{2, 3, 1, 1}, {3, 1, 3, 3}, nhwc, nhwc, nhwc},
      {{2, 1, 4, 1}, {4, 1, 1, 1}, nchw, nchw, {0, 2, 1, 3}},
      {{3, 1}, {1, 3}, {1, 0}, {1, 0}, {0, 1}},
      {{2, 0, 4, 4}, {16, 16, 4, 1}, nchw, nchw, nchw},
  };
  for (const auto& c : cases) {
    CAPTURE(format_sizes(c.sizes) + format_order(c.strides));
    CHECK(compiler_dim_order(c.sizes, c.strides, old_compiler) == c.old_order);
    CHECK(compiler_dim_order(c.sizes, c.strides, new_compiler) == c.new_order);
    CHECK(torch_dim_order(c.sizes, c.strides) == c.torch_order);
  }
  CHECK(torch_dim_order(Dims{2, 3}, Dims{0, 1}) == DimOrder{0, 1});
  CHECK(torch_dim_order(Dims{2, 0, 4, 4}, Dims{0, 1, 0, 0}) == nchw);
}

TEST_CASE("the three comparisons tell contiguous from channels-last as documented") {
  const struct {
    Dims sizes;
    bool by_stride, by_size1;
  } cases[] = {{{2, 3, 8, 8}, false, false},
               {{2, 1, 4, 4}, false, true},
               {{2, 3, 1, 1}, false, true},
               {{2, 1, 1, 1}, true, true}};
  for (const auto& c : cases) {
    CAPTURE(format_sizes(c.sizes));
    CHECK_FALSE(same_layout(c.sizes, nchw, nhwc, LayoutRule::label));
    CHECK(same_layout(c.sizes, nchw, nhwc, LayoutRule::stride) == c.by_stride);
    CHECK(same_layout(c.sizes, nchw, nhwc, LayoutRule::size1) == c.by_size1);
  }
}

TEST_CASE("without size-1 dims, every rule recovers the order that made the strides") {
  CHECK(rc::check([] {
    const Dims sizes = any_sizes(2);
    const DimOrder order = any_order(sizes.size());
    const Dims strides = strides_for(sizes, order);
    RC_ASSERT(compiler_dim_order(sizes, strides, old_compiler) == order);
    RC_ASSERT(compiler_dim_order(sizes, strides, new_compiler) == order);
    RC_ASSERT(torch_dim_order(sizes, strides) == order);
  }));
}

TEST_CASE("with size-1 dims, every rule gives an order for the same bytes") {
  CHECK(rc::check([] {
    const Dims sizes = any_sizes(1);
    const DimOrder order = any_order(sizes.size());
    const Dims strides = strides_for(sizes, order);
    for (const DimOrder& derived :
         {compiler_dim_order(sizes, strides, old_compiler), compiler_dim_order(sizes, strides, new_compiler),
          torch_dim_order(sizes, strides)}) {
      RC_ASSERT(is_permutation(derived));
      RC_ASSERT(offsets(sizes, derived) == offsets(sizes, order));
    }
  }));
}

TEST_CASE("equal labels imply equal strides, which imply size-1-aware equivalence, which means the same bytes") {
  CHECK(rc::check([] {
    const Dims sizes = any_sizes(1);
    const DimOrder a = any_order(sizes.size());
    const DimOrder b = any_order(sizes.size());
    RC_ASSERT(same_layout(sizes, a, b, LayoutRule::label) == (a == b));
    RC_ASSERT(same_layout(sizes, a, b, LayoutRule::label) <= same_layout(sizes, a, b, LayoutRule::stride));
    RC_ASSERT(same_layout(sizes, a, b, LayoutRule::stride) <= same_layout(sizes, a, b, LayoutRule::size1));
    RC_ASSERT(same_layout(sizes, a, b, LayoutRule::size1) == (offsets(sizes, a) == offsets(sizes, b)));
  }));
}

TEST_CASE("a size of 0 counts as 1 in strides") { CHECK(strides_for(Dims{2, 0, 4, 4}, nchw) == Dims{16, 16, 4, 1}); }

TEST_CASE("sizes that overflow or are negative are refused") {
  CHECK_THROWS_AS(validate_sizes(Dims{1LL << 31, 1LL << 31, 1LL << 31}), Error);
  CHECK_THROWS_AS(validate_sizes(Dims{0, 1LL << 40, 1LL << 40}), Error);
  CHECK_THROWS_AS(validate_sizes(Dims{2, -1}), Error);
  CHECK_NOTHROW(validate_sizes(Dims{0, 3}));
}

}  // namespace
}  // namespace dimscope
