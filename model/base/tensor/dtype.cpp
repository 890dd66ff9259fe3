#include "model/base/tensor/dtype.h"

#include <algorithm>
#include <utility>

namespace loupe {

static_assert(std::ranges::all_of(kDTypes,
                                  [](const DTypeTraits& row) { return &traitsOf(row.dtype) == &row; }),
              "kDTypes must follow the order of DType");

namespace {

using NumpyCode = std::pair<DType, std::string_view>;

constexpr auto kNumpyCodes = std::to_array<NumpyCode>({{DType::F64, "f8"},
                                                       {DType::F32, "f4"},
                                                       {DType::F16, "f2"},
                                                       {DType::I64, "i8"},
                                                       {DType::I32, "i4"},
                                                       {DType::I16, "i2"},
                                                       {DType::I8, "i1"},
                                                       {DType::U64, "u8"},
                                                       {DType::U32, "u4"},
                                                       {DType::U16, "u2"},
                                                       {DType::U8, "u1"},
                                                       {DType::BOOL, "b1"},
                                                       {DType::C128, "c16"},
                                                       {DType::C64, "c8"}});

}  // namespace

DType dtypeNamed(std::string_view name) {
  const auto* row = std::ranges::find(kDTypes, name, &DTypeTraits::name);
  return row == kDTypes.end() ? DType::Unknown : row->dtype;
}

DType dtypeWithGgmlId(uint32_t id) {
  const auto* row = std::ranges::find_if(
      kDTypes, [id](const DTypeTraits& traits) { return std::cmp_equal(traits.ggmlId, id); });
  return row == kDTypes.end() ? DType::Unknown : row->dtype;
}

DType dtypeWithNumpyCode(std::string_view code) {
  const auto* type = std::ranges::find(kNumpyCodes, code, &NumpyCode::second);
  return type == kNumpyCodes.end() ? DType::Unknown : type->first;
}

std::string_view numpyCodeOf(DType dtype) {
  const auto* type = std::ranges::find(kNumpyCodes, dtype, &NumpyCode::first);
  return type == kNumpyCodes.end() ? "" : type->second;
}

}  // namespace loupe
