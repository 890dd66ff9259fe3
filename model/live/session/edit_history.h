#pragma once

#include "model/base/tensor/edit.h"

namespace loupe {

/// What the user has done to a document, in steps that can be undone. A step may take several edits.
class EditHistory {
public:
  /// The edits of the steps that have not been undone.
  Edits edits() const {
    Edits all;
    for (const Edits& step : std::span(steps_).first(done_)) all.insert(all.end(), step.begin(), step.end());
    return all;
  }
  size_t steps() const { return done_; }
  bool isEmpty() const { return steps_.empty(); }
  bool canRedo() const { return done_ < steps_.size(); }

  void add(Edits step) {
    steps_.resize(done_++);
    steps_.push_back(std::move(step));
  }
  void undo() { done_ -= done_ > 0 ? 1 : 0; }
  void redo() { done_ += canRedo() ? 1 : 0; }

private:
  std::vector<Edits> steps_;
  size_t done_ = 0;
};

}  // namespace loupe
