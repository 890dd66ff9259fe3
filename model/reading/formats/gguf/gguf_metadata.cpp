#include "model/reading/formats/gguf/gguf.h"

#include "model/base/io/system.h"
#include "model/base/tensor/error.h"
#include "model/base/text/text.h"

namespace loupe {
namespace {

struct ValueType {
  std::string_view name;
  uint64_t bytes;                      ///< 0 where the size varies
  MetadataValue (*read)(GgufCursor&);  ///< null for an array
};

template <class Stored, class Held>
constexpr ValueType number(std::string_view name) {
  return {name, sizeof(Stored),
          [](GgufCursor& cursor) -> MetadataValue { return Scalar(Held{cursor.read<Stored>()}); }};
}

/// In the order of their ids.
constexpr std::array kValueTypes{
    number<uint8_t, uint64_t>("u8"),
    number<int8_t, int64_t>("i8"),
    number<uint16_t, uint64_t>("u16"),
    number<int16_t, int64_t>("i16"),
    number<uint32_t, uint64_t>("u32"),
    number<int32_t, int64_t>("i32"),
    number<float, float>("f32"),
    ValueType{"bool", 1, [](GgufCursor& cursor) -> MetadataValue { return cursor.read<uint8_t>() != 0; }},
    ValueType{"string", 0,
              [](GgufCursor& cursor) -> MetadataValue { return std::string(cursor.readString()); }},
    ValueType{"array", 0, nullptr},
    number<uint64_t, uint64_t>("u64"),
    number<int64_t, int64_t>("i64"),
    number<double, double>("f64"),
};

/// Keeps a copy of the stored bytes, so that showing an item never touches the file.
class StoredArray final : public MetadataArray {
public:
  StoredArray(const ValueType& type, int64_t size, Bytes bytes, std::vector<uint32_t> starts,
              const GgufCursor& style)
      : type_(type), size_(size), starts_(std::move(starts)), style_(style.over({})) {
    reserveAtOnce(bytes_, bytes.size());
    bytes_ = asText(bytes);
  }

  int64_t size() const override { return size_; }
  std::string_view itemType() const override { return type_.name; }

  MetadataValue at(int64_t index) const override {
    const size_t start = type_.bytes > 0 ? index * type_.bytes : starts_[index];
    GgufCursor cursor = style_.over(asBytes(bytes_).subspan(start));
    return type_.read(cursor);
  }

  bool isStoredLike(const MetadataArray& other) const override {
    const auto* stored = dynamic_cast<const StoredArray*>(&other);
    return stored != nullptr && &stored->type_ == &type_ && stored->style_.hasStyleOf(style_) &&
           stored->bytes_ == bytes_;
  }

private:
  const ValueType& type_;
  int64_t size_;
  std::string bytes_;
  std::vector<uint32_t> starts_;
  GgufCursor style_;
};

class MetadataReader {
public:
  explicit MetadataReader(GgufCursor& cursor) : cursor_(cursor) {}

  bool sawNestedArrays() const { return nestedArrays_ > 0; }

  MetadataEntry readEntry() {
    key_ = cursor_.readString();
    const ValueType& type = readType();
    if (type.read) return {std::string(key_), std::string(type.name), type.read(cursor_)};
    const ValueType& itemType = readType();
    return {std::string(key_), fmt::format("{}[]", itemType.name), readArray(itemType, 1)};
  }

private:
  const ValueType& readType() {
    const auto id = cursor_.read<uint32_t>();
    if (id >= kValueTypes.size()) {
      throw Error("the key '{}' has the value type {}, which GGUF does not define; the header is damaged",
                  printable(key_, 80), id);
    }
    return kValueTypes[id];
  }

  MetadataArrayPtr readArray(const ValueType& type, int depth) {
    const uint64_t count = cursor_.readLength();
    limits::kHeaderBytes.enforce(count);
    if (!type.read) return readNestedArrays(count, depth);

    const Bytes from = cursor_.rest();
    const auto consumed = [&] { return from.size() - cursor_.rest().size(); };
    std::vector<uint32_t> starts;
    if (type.bytes > 0) {
      cursor_.takeWithinLimit(count * type.bytes);
    } else {
      limits::kArrayStrings.enforce(strings_ += count);
      reserveAtOnce(starts, count);
      starts.resize(count);
      for (uint32_t& start : starts) {
        start = consumed();
        cursor_.readString();
      }
    }
    return std::make_shared<StoredArray>(type, count, from.first(consumed()), std::move(starts), cursor_);
  }

  MetadataArrayPtr readNestedArrays(uint64_t count, int depth) {
    limits::kNesting.enforce(depth);
    limits::kNestedArrays.enforce(nestedArrays_ += count);
    std::vector<MetadataValue> items(count);
    for (MetadataValue& item : items) item = readArray(readType(), depth + 1);
    return makeMetadataArray(std::move(items));
  }

  GgufCursor& cursor_;
  std::string_view key_;
  uint64_t strings_ = 0;
  uint64_t nestedArrays_ = 0;
};

}  // namespace

std::vector<std::string_view> ggufTypeNames() {
  std::vector<std::string_view> names(kValueTypes.size());
  std::ranges::transform(kValueTypes, names.begin(), &ValueType::name);
  return names;
}

void readGgufMetadata(GgufCursor& cursor, uint64_t count, Checkpoint& checkpoint) {
  limits::kMetadataKeys.enforce(count);
  MetadataReader reader(cursor);
  for (uint64_t i = 0; i < count; ++i) {
    const int64_t start = cursor.position();
    MetadataEntry& entry = checkpoint.metadata.emplace_back(reader.readEntry());
    entry.storedAt = {start, cursor.position()};
  }
  if (reader.sawNestedArrays()) {
    checkpoint.findings.push_back(
        {codes::kGgmlRefuses, "the metadata has nested arrays, which ggml refuses"});
  }
}

}  // namespace loupe
