#pragma once

#include <QStringList>
#include <list>
#include <memory>

#include "model/io/draft.h"

class QTemporaryDir;

namespace loupe {

/// The built-in models. Their paths are "sample:NAME". They go to disk while the window lasts, so that they
/// are mapped, watched and timed like any other file.
class Samples {
public:
  Samples();
  ~Samples();

  /// The quantised one, then the original.
  static QStringList paths();
  /// The other way round, as A and B.
  static QStringList pair();
  static int64_t bytesOf(const QString& path);

  /// Any other path stays as it is. Throws an Error if the sample cannot be written.
  QString fileOf(const QString& path);
  /// The reverse.
  QString pathOf(const QString& file) const;

private:
  std::list<RemovedOnSignal> removals_;
  std::unique_ptr<QTemporaryDir> folder_;
};

}  // namespace loupe
