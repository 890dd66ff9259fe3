#pragma once

#include "model/health/examination.h"

namespace loupe {

/// How an adapter's targets fit a base model, from the headers of both.
struct AdapterFit {
  enum class Status : uint8_t {
    Fits,
    WrongShape,
    Unmatched,
    Untranslated,  ///< the base has another naming scheme
    OtherPart,     ///< the target is of a part, such as a text encoder, that the base is not
    Unchecked,     ///< the base's weight is packed, or the factors do not fit each other
  };

  struct Match {
    Status status = Status::Unmatched;
    std::string baseName;
    /// In the update's orientation.
    Shape baseShape;
    /// Into the base, if the shapes were compared.
    const TensorInfo* base = nullptr;
  };

  ModelPtr base;
  /// For each of the adapter's targets.
  std::vector<Match> matches;
  std::vector<Finding> findings;

  /// "6 matched, 2 wrongly shaped"
  std::string headline() const;
};

/// As JSON spells it.
std::string_view nameOf(AdapterFit::Status status);
/// As people read it.
std::string_view wordsFor(AdapterFit::Status status);

/// Throws an Error if the model is no adapter.
AdapterFit fitAdapter(const Examination& examined, const ModelPtr& base, const Work& work = {});
/// The same, or for a projector, one finding on whether it fits the base as its text model.
AdapterFit fitToBase(const Examination& examined, const ModelPtr& base, const Work& work = {});

}  // namespace loupe
