#pragma once

#include <map>
#include <memory>

#include "model/base/tensor/checkpoint.h"
#include "model/meaning/side_files/side_files.h"

namespace loupe {

/// What PEFT's or MLX's config says of an adapter, or of its targets in one part of a pipeline.
class AdapterSettings {
public:
  explicit AdapterSettings(JsonTree config);
  ~AdapterSettings();

  const JsonTree& operator[](std::string_view key) const { return config_[key]; }
  bool isEmpty() const { return config_.items.empty(); }
  bool isAdaLora() const;
  /// Whether it is PEFT's config of a LoHa or a LoKr.
  bool isLycoris() const;
  /// Nothing if it is not known, or if several patterns match the module and disagree.
  std::optional<double> alphaOf(std::string_view module) const;
  /// Of B x A. Nothing if the settings do not tell.
  std::optional<double> scaleOf(double alpha, int64_t rank) const;
  /// The type or the option that makes it something else than a LoRA that is known here. Empty if none does.
  std::string unknownVariant() const;
  /// What changes the base's weights when the adapter is loaded, such as "pissa". Empty if nothing does.
  std::string changeOfBase() const;

private:
  struct Patterns;

  JsonTree config_;
  std::unique_ptr<Patterns> patterns_;
};

/// From adapter_config.json, or else from the header, where diffusers keeps them. The key is the part of a
/// pipeline that they are for, such as "unet", or empty for all others.
std::map<std::string, AdapterSettings, std::less<>> readAdapterSettings(const Checkpoint& checkpoint,
                                                                        const SideFiles& files);

}  // namespace loupe
