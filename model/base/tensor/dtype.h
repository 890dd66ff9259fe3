#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace loupe {

// clang-format off
enum class DType : uint8_t {
  Unknown,
  F64, F32, F16, BF16, F8_E4M3, F8_E5M2, F8_E4M3FNUZ, F8_E5M2FNUZ, F8_E8M0, F6_E2M3, F6_E3M2, F4,
  I64, I32, I16, I8, U64, U32, U16, U8, BOOL, C128, C64, C32, QINT8, QUINT8, QINT32, I4, U4, I2, U2,
  Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q8_1, Q2_K, Q3_K, Q4_K, Q5_K, Q6_K, Q8_K,
  IQ2_XXS, IQ2_XS, IQ3_XXS, IQ1_S, IQ4_NL, IQ3_S, IQ2_S, IQ4_XS, IQ1_M,
  TQ1_0, TQ2_0, MXFP4, NVFP4, Q1_0, Q2_0,
};
// clang-format on

/// What a dtype's values are, which decides how they are printed and at what precision they are scanned.
enum class ValueKind : uint8_t {
  Opaque,  ///< no decoding is defined
  Float,   ///< exact in a float
  Double,
  Signed,
  Unsigned,
  Complex,
};

/// A run of multi-byte numbers in a block: what a change of byte order reverses.
struct WideFields {
  int offset = 0;
  int width = 0;
  int count = 0;
};

struct DTypeTraits {
  DType dtype;
  std::string_view name;
  ValueKind kind;
  int64_t blockValues;
  int64_t blockBytes;
  int ggmlId;
  std::array<WideFields, 2> wideFields;

  constexpr bool hasBlocks() const { return blockValues > 1; }
  constexpr int64_t bytesFor(int64_t values) const {
    return (values + blockValues - 1) / blockValues * blockBytes;
  }
};

inline constexpr int kNotInGgml = -1;

inline constexpr auto kDTypes = [] {
  using enum DType;
  using enum ValueKind;
  const auto plain = [](DType dtype, std::string_view name, ValueKind kind, int bytes, int id = kNotInGgml) {
    const int parts = kind == Complex ? 2 : 1;
    return DTypeTraits{dtype, name, kind, 1, bytes, id, {WideFields{0, bytes / parts, parts}}};
  };
  const auto block = [](DType dtype, std::string_view name, int id, int values, int bytes,
                        WideFields first = {}, WideFields second = {}) {
    return DTypeTraits{dtype, name, Float, values, bytes, id, {first, second}};
  };
  return std::array{
      plain(Unknown, "unknown", Opaque, 1),
      plain(F64, "F64", Double, 8, 28),
      plain(F32, "F32", Float, 4, 0),
      plain(F16, "F16", Float, 2, 1),
      plain(BF16, "BF16", Float, 2, 30),
      plain(F8_E4M3, "F8_E4M3", Float, 1, 43),
      plain(F8_E5M2, "F8_E5M2", Float, 1),
      plain(F8_E4M3FNUZ, "F8_E4M3FNUZ", Float, 1),
      plain(F8_E5M2FNUZ, "F8_E5M2FNUZ", Float, 1),
      plain(F8_E8M0, "F8_E8M0", Float, 1),
      DTypeTraits{F6_E2M3, "F6_E2M3", Opaque, 4, 3, kNotInGgml, {}},
      DTypeTraits{F6_E3M2, "F6_E3M2", Opaque, 4, 3, kNotInGgml, {}},
      block(F4, "F4", kNotInGgml, 2, 1),
      plain(I64, "I64", Signed, 8, 27),
      plain(I32, "I32", Signed, 4, 26),
      plain(I16, "I16", Signed, 2, 25),
      plain(I8, "I8", Signed, 1, 24),
      plain(U64, "U64", Unsigned, 8),
      plain(U32, "U32", Unsigned, 4),
      plain(U16, "U16", Unsigned, 2),
      plain(U8, "U8", Unsigned, 1),
      plain(BOOL, "BOOL", Unsigned, 1),
      plain(C128, "C128", Complex, 16),
      plain(C64, "C64", Complex, 8),
      plain(C32, "C32", Complex, 4),
      plain(QINT8, "QINT8", Signed, 1),
      plain(QUINT8, "QUINT8", Unsigned, 1),
      plain(QINT32, "QINT32", Signed, 4),
      block(I4, "I4", kNotInGgml, 2, 1),
      block(U4, "U4", kNotInGgml, 2, 1),
      block(I2, "I2", kNotInGgml, 4, 1),
      block(U2, "U2", kNotInGgml, 4, 1),
      block(Q4_0, "Q4_0", 2, 32, 18, {0, 2, 1}),
      block(Q4_1, "Q4_1", 3, 32, 20, {0, 2, 2}),
      block(Q5_0, "Q5_0", 6, 32, 22, {0, 2, 1}, {2, 4, 1}),
      block(Q5_1, "Q5_1", 7, 32, 24, {0, 2, 2}, {4, 4, 1}),
      block(Q8_0, "Q8_0", 8, 32, 34, {0, 2, 1}),
      block(Q8_1, "Q8_1", 9, 32, 36, {0, 2, 2}),
      block(Q2_K, "Q2_K", 10, 256, 84, {80, 2, 2}),
      block(Q3_K, "Q3_K", 11, 256, 110, {108, 2, 1}),
      block(Q4_K, "Q4_K", 12, 256, 144, {0, 2, 2}),
      block(Q5_K, "Q5_K", 13, 256, 176, {0, 2, 2}),
      block(Q6_K, "Q6_K", 14, 256, 210, {208, 2, 1}),
      block(Q8_K, "Q8_K", 15, 256, 292, {0, 4, 1}, {260, 2, 16}),
      block(IQ2_XXS, "IQ2_XXS", 16, 256, 66, {0, 2, 33}),
      block(IQ2_XS, "IQ2_XS", 17, 256, 74, {0, 2, 33}),
      block(IQ3_XXS, "IQ3_XXS", 18, 256, 98, {0, 2, 1}),
      block(IQ1_S, "IQ1_S", 19, 256, 50, {0, 2, 1}, {34, 2, 8}),
      block(IQ4_NL, "IQ4_NL", 20, 32, 18, {0, 2, 1}),
      block(IQ3_S, "IQ3_S", 21, 256, 110, {0, 2, 1}),
      block(IQ2_S, "IQ2_S", 22, 256, 82, {0, 2, 1}),
      block(IQ4_XS, "IQ4_XS", 23, 256, 136, {0, 2, 2}),
      block(IQ1_M, "IQ1_M", 29, 256, 56),
      block(TQ1_0, "TQ1_0", 34, 256, 54, {52, 2, 1}),
      block(TQ2_0, "TQ2_0", 35, 256, 66, {64, 2, 1}),
      block(MXFP4, "MXFP4", 39, 32, 17),
      block(NVFP4, "NVFP4", 40, 64, 36),
      block(Q1_0, "Q1_0", 41, 128, 18, {0, 2, 1}),
      block(Q2_0, "Q2_0", 42, 64, 18, {0, 2, 1}),
  };
}();

constexpr const DTypeTraits& traitsOf(DType dtype) {
  return kDTypes[static_cast<size_t>(dtype)];
}

constexpr bool isInteger(ValueKind kind) {
  return kind == ValueKind::Signed || kind == ValueKind::Unsigned;
}

constexpr bool isFp8(DType dtype) {
  return dtype >= DType::F8_E4M3 && dtype <= DType::F8_E8M0;
}

/// Whether a float holds every value of the dtype exactly.
constexpr bool fitsFloat(DType dtype) {
  const DTypeTraits& traits = traitsOf(dtype);
  return traits.kind == ValueKind::Float || (isInteger(traits.kind) && traits.blockBytes <= 2);
}

/// DType::Unknown if there is none.
DType dtypeNamed(std::string_view name);
DType dtypeWithGgmlId(uint32_t id);
DType dtypeWithNumpyCode(std::string_view code);

/// Such as "f4". Empty if NumPy has no such type.
std::string_view numpyCodeOf(DType dtype);

}  // namespace loupe
