#include "model/reading/decode/convert.h"

#include <algorithm>
#include <cmath>

#include "model/base/io/byte_reader.h"
#include "model/base/tensor/error.h"
#include "model/base/tensor/half.h"
#include "model/base/text/text.h"
#include "model/reading/decode/kernels/decoders.h"
#include "model/reading/decode/small_floats.h"

namespace loupe {
namespace {

template <class Out, class Value>
Out as(Value value) {
  if constexpr (std::same_as<Out, Scalar> && std::integral<Value>)
    return std::conditional_t<std::is_signed_v<Value>, int64_t, uint64_t>{value};
  else if constexpr (!std::same_as<Out, Scalar> && std::same_as<Value, Complex>)
    return static_cast<Out>(std::hypot(value.real, value.imaginary));
  else
    return static_cast<Out>(value);
}

template <class Stored, class Out, class ValueOf = std::identity>
void convertEach(const uint8_t* bytes, std::span<Out> out, ValueOf valueOf = {}) {
  for (size_t i = 0; i < out.size(); ++i)
    out[i] = as<Out>(valueOf(loadNumber<Stored>(bytes + i * sizeof(Stored))));
}

template <class Part, class Out, class ValueOf = std::identity>
void convertComplex(const uint8_t* bytes, std::span<Out> out, ValueOf valueOf = {}) {
  using Parts = std::array<Part, 2>;
  convertEach<Parts>(bytes, out, [&](Parts parts) { return Complex{valueOf(parts[0]), valueOf(parts[1])}; });
}

template <const ByteValues& Values>
void lookUpBytes(const uint8_t* bytes, int64_t count, float* out) {
  for (int64_t i = 0; i < count; ++i) out[i] = Values[bytes[i]];
}

void lookUpNibbles(const uint8_t* bytes, int64_t count, float* out) {
  for (const uint8_t byte : std::span(bytes, count)) {
    *out++ = kE2M1Values[byte & 15];
    *out++ = kE2M1Values[byte >> 4];
  }
}

template <int Bits, bool IsSigned>
void spreadFields(const uint8_t* bytes, int64_t count, float* out) {
  constexpr int kSign = IsSigned ? 1 << (Bits - 1) : 0;
  for (const uint8_t byte : std::span(bytes, count))
    for (int shift = 0; shift < 8; shift += Bits)
      *out++ = static_cast<float>(((byte >> shift & ((1 << Bits) - 1)) ^ kSign) - kSign);
}

void copyFloats(const uint8_t* bytes, int64_t count, float* out) {
  std::copy_n(bytes, count * sizeof(float), reinterpret_cast<uint8_t*>(out));
}

Decoder floatDecoder(DType dtype) {
  switch (dtype) {
    case DType::F32: return copyFloats;

    case DType::F8_E5M2: return lookUpBytes<kE5M2Values>;
    case DType::F8_E4M3FNUZ: return lookUpBytes<kE4M3FnuzValues>;
    case DType::F8_E5M2FNUZ: return lookUpBytes<kE5M2FnuzValues>;
    case DType::F8_E8M0: return lookUpBytes<kE8M0Values>;
    case DType::F4: return lookUpNibbles;
    case DType::I4: return spreadFields<4, true>;
    case DType::U4: return spreadFields<4, false>;
    case DType::I2: return spreadFields<2, true>;
    case DType::U2: return spreadFields<2, false>;
    default: break;
  }
  for (const auto family : {halfDecoder, linearBlockDecoder, kBlockDecoder, codebookBlockDecoder})
    if (const Decoder decoder = family(dtype)) return decoder;
  throw Error("no decoding is defined for {}", traitsOf(dtype).name);
}

template <class Out>
void convertFloats(DType dtype, const uint8_t* bytes, std::span<Out> out) {
  const Decoder decode = floatDecoder(dtype);
  const DTypeTraits& traits = traitsOf(dtype);
  if constexpr (std::same_as<Out, float>) {
    decode(bytes, std::ssize(out) / traits.blockValues, out.data());
  } else {
    std::array<float, 1024> floats;
    for (int64_t done = 0; done < std::ssize(out); done += std::ssize(floats)) {
      const int64_t count = std::min(std::ssize(out) - done, std::ssize(floats));
      decode(bytes + traits.bytesFor(done), count / traits.blockValues, floats.data());
      std::copy_n(floats.begin(), count, out.begin() + done);
    }
  }
}

template <class Out>
void convertAny(DType dtype, const uint8_t* bytes, std::span<Out> out) {
  using enum DType;
  switch (dtype) {
    case F64: return convertEach<double>(bytes, out);
    case I64: return convertEach<int64_t>(bytes, out);
    case I32:
    case QINT32: return convertEach<int32_t>(bytes, out);
    case I16: return convertEach<int16_t>(bytes, out);
    case I8:
    case QINT8: return convertEach<int8_t>(bytes, out);
    case U64: return convertEach<uint64_t>(bytes, out);
    case U32: return convertEach<uint32_t>(bytes, out);
    case U16: return convertEach<uint16_t>(bytes, out);
    case U8:
    case QUINT8: return convertEach<uint8_t>(bytes, out);
    case BOOL: return convertEach<uint8_t>(bytes, out, [](uint8_t byte) { return byte == 0 ? 0U : 1U; });
    case C128: return convertComplex<double>(bytes, out);
    case C64: return convertComplex<float>(bytes, out);
    case C32: return convertComplex<uint16_t>(bytes, out, halfToFloat);
    default: return convertFloats(dtype, bytes, out);
  }
}

}  // namespace

void convert(DType dtype, const uint8_t* bytes, std::span<float> out) {
  convertAny(dtype, bytes, out);
}

void convert(DType dtype, const uint8_t* bytes, std::span<double> out) {
  convertAny(dtype, bytes, out);
}

void convert(DType dtype, const uint8_t* bytes, std::span<Scalar> out) {
  convertAny(dtype, bytes, out);
}

}  // namespace loupe
