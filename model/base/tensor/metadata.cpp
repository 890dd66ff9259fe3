#include "model/base/tensor/metadata.h"

#include <cmath>
#include "model/base/text/text.h"

namespace loupe {
namespace {

class ListArray final : public MetadataArray {
public:
  explicit ListArray(std::vector<MetadataValue> items) : items_(std::move(items)) {}

  int64_t size() const override { return std::ssize(items_); }
  MetadataValue at(int64_t index) const override { return items_[index]; }

private:
  std::vector<MetadataValue> items_;
};

const char* quoteFor(std::string_view text) {
  return text.find('"') == std::string_view::npos ? "\"" : "'";
}

std::string arraySummary(const MetadataArray& array, size_t maxBytes) {
  std::string items;
  int64_t shown = 0;
  for (; shown < array.size() && items.size() < maxBytes; ++shown) {
    const MetadataValue item = array.at(shown);
    const auto* text = std::get_if<std::string>(&item);
    const char* quote = text ? quoteFor(*text) : "";
    items += fmt::format("{}{}{}{}", shown > 0 ? ", " : "", quote, summaryText(item, maxBytes - items.size()),
                         quote);
  }
  if (shown == array.size()) return fmt::format("[{}]", items);
  return fmt::format("{}: [{}, …]", plural(array.size(), "item"), items);
}

}  // namespace

MetadataArrayPtr makeMetadataArray(std::vector<MetadataValue> items) {
  return std::make_shared<ListArray>(std::move(items));
}

std::optional<int64_t> wholeNumber(const MetadataValue& value) {
  const auto* number = std::get_if<Scalar>(&value);
  if (const auto* integer = std::get_if<int64_t>(number)) return *integer;
  const auto* natural = std::get_if<uint64_t>(number);
  return natural && *natural <= INT64_MAX ? std::optional<int64_t>(*natural) : std::nullopt;
}

bool areEqual(const MetadataValue& a, const MetadataValue& b) {
  if (a.index() != b.index()) return false;
  if (const auto* number = std::get_if<Scalar>(&a)) {
    const auto& other = std::get<Scalar>(b);
    return partsOf(*number) == partsOf(other) ||
           (std::isnan(toDouble(*number)) && std::isnan(toDouble(other)));
  }
  const auto* array = std::get_if<MetadataArrayPtr>(&a);
  if (!array) return a == b;
  const MetadataArray& other = *std::get<MetadataArrayPtr>(b);
  if ((*array)->isStoredLike(other)) return true;
  bool equal = (*array)->size() == other.size();
  for (int64_t i = 0; equal && i < other.size(); ++i) equal = areEqual((*array)->at(i), other.at(i));
  return equal;
}

std::string summaryText(const MetadataValue& value, size_t maxBytes) {
  return std::visit(Overloaded{[](std::monostate) { return std::string("None"); },
                               [](bool flag) { return std::string(flag ? "true" : "false"); },
                               [](const Scalar& number) { return exactText(number); },
                               [&](const std::string& text) { return printable(text, maxBytes); },
                               [&](const MetadataArrayPtr& array) { return arraySummary(*array, maxBytes); }},
                    value);
}

}  // namespace loupe
