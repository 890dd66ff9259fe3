#pragma once

#include <QString>
#include <array>
#include <optional>
#include <string>

#include "model/base/tensor/tensor_info.h"

namespace loupe {

/// Those before Timing are of a tensor, and those after Shapes of a file or a comparison. Timing and Shapes
/// are of either.
enum class View : uint8_t {
  Slice,
  Histogram,
  Values,
  Channels,
  Spectrum,
  Timing,
  Shapes,
  Overview,
  Metadata,
  Findings,
  Tokenizer,
  Adapter,
  Rules,
  Prompt,
  Outputs,
  Diagram
};

/// As the tabs show them; --view takes them in lower case.
inline constexpr std::array kViewTitles{"Slice",  "Histogram", "Values",   "Channels", "Spectrum",  "Timing",
                                        "Shapes", "Overview",  "Metadata", "Findings", "Tokenizer", "Adapter",
                                        "Rules",  "Prompt",    "Outputs",  "Diagram"};

inline QString titleOf(View view) {
  return kViewTitles[static_cast<size_t>(view)];
}

/// In any letter case.
inline std::optional<View> viewTitled(const QString& title) {
  for (size_t view = 0; view < kViewTitles.size(); ++view)
    if (title.compare(kViewTitles[view], Qt::CaseInsensitive) == 0) return static_cast<View>(view);
  return std::nullopt;
}

/// Where the user is, or wants to be. The tree, links, Back and Forward, the sides of a comparison and the
/// command line all say it this way. It goes by names, and so survives filtering, sorting and reloading.
struct Location {
  enum class Section : uint8_t { None, Metadata, Tensors };

  int document = 0;  ///< 0 for none in particular
  std::optional<std::string> tensor;
  std::optional<View> view;
  std::optional<std::string> key;
  /// See Plane::parse and parseIndex.
  std::optional<std::string> plane;
  std::optional<std::string> index;
  /// For an adapter: the paths of its base and of a merged model.
  std::optional<std::string> base;
  std::optional<std::string> merged;
  /// In a comparison: the path of a projector that stands beside the GGUF model.
  std::optional<std::string> projector;
  /// In a comparison: the path of an importance matrix.
  std::optional<std::string> imatrix;
  /// The part of their names that some tensors share.
  std::optional<std::string> group;
  /// In a comparison of just two tensors: B's tensor.
  std::optional<std::string> against;
  bool rawCodes = false;
  /// In a comparison of activations.
  bool ordersByTime = false;
  /// In a comparison or a line-up: whether the models are to be run on the built-in passage.
  bool runsModels = false;
  /// Whether the first of several models is to be fitted as a mix of the others.
  bool findsMix = false;
  /// One of the two headings under a file.
  Section section = Section::None;
  /// These tell apart items of one name. Each is used only if its item has that name, or if no name is given.
  std::optional<TensorId> tensorId;
  std::optional<int> keyNumber;
  /// In the Tokenizer tab.
  std::optional<int64_t> token;

  bool operator==(const Location&) const = default;
  bool needsValues() const { return plane || index || (view && *view < View::Timing); }
};

}  // namespace loupe
