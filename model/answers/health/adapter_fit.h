#pragma once

#include "model/answers/health/examination.h"

namespace loupe {

/// A tensor of a base, or what these transforms make of it.
struct WeightPiece {
  const TensorInfo* tensor = nullptr;
  Transforms transforms;
};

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
    /// The shape of the base's weight, with its axes in the order of the update's.
    Shape baseShape;
    /// What the update is added to, if the shapes were compared. Where the base keeps Q, K and V apart and
    /// the adapter does not, there are several, whose rows follow each other.
    std::vector<WeightPiece> pieces;
    /// Whether transformers makes the weight from the stored one in a way that is not followed here.
    bool isAssembled = false;

    /// False if it does not go with those before it.
    bool add(WeightPiece piece);
    /// The pieces as one tensor.
    TensorPtr open() const;
  };

  ModelPtr base;
  /// For each of the adapter's targets.
  std::vector<Match> matches;
  std::vector<Finding> findings;

  /// "made for SD 2; this is SD 1.5", if that is why it does not fit.
  std::string misfit;

  /// How many of the tensors that the adapter holds whole have another shape than the base's.
  int64_t wrongWholeTensors = 0;
  /// A module of the base that the adapter's settings say it holds whole, and that it lacks.
  std::string unsavedModule;
  /// Whether the targets were found only by leaving out a wrapper, so that PEFT would not find them.
  bool isForOtherClass = false;
  /// Whether the base is the one that the adapter's settings name.
  bool isToNamedBase = false;

  bool hasMisfits() const;
  /// `misfit`, or else "6 matched, 2 wrongly shaped".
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
