#pragma once

#include "model/answers/compare/settings/metadata_differences.h"
#include "model/meaning/families/config_class.h"
#include "model/meaning/open/model.h"

/// What transformers and PEFT make of the keys of a folder's configs, however those are spelt.
namespace loupe {

struct KeyOfClass {
  ConfigClass owner;
  /// From the object that the class reads.
  std::string key;
};

/// The class of the nearest object around the key that has a `model_type`.
KeyOfClass ownerOf(const JsonTree& config, const std::string& path);

/// What the loader of that side takes for a key that differs. Nothing if that is not known.
std::optional<MetadataValue> valueInForce(const MetadataDifference& key, const Model& model, size_t side);

/// Whether the path leads into rope_parameters, or into rope_scaling, as older configs call it.
bool isOfRope(std::string_view path);
/// By the newer name of each such key: its path in this config, and its value.
std::map<std::string, FlatSettings::value_type> ropeKeysOf(const JsonTree& config);

}  // namespace loupe
