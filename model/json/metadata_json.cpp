#include "model/json/metadata_json.h"

namespace loupe {

void writeMetadataValue(JsonWriter& json, const MetadataValue& value, int64_t mostItems) {
  const auto writeArray = [&](const MetadataArrayPtr& array) {
    json.array([&] {
      for (int64_t i = 0; i < std::min(array->size(), mostItems); ++i)
        writeMetadataValue(json, array->at(i), mostItems);
    });
  };
  std::visit(Overloaded{[&](std::monostate) { json.null(); }, writeArray,
                        [&](const auto& plain) { json.value(plain); }},
             value);
}

}  // namespace loupe
