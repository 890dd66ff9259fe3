#pragma once

#include <QCoreApplication>
#include <QStringList>
#include <list>
#include <memory>

#include "app/gui/question_pictures.h"
#include "app/gui/request.h"
#include "model/base/io/draft.h"

class QTemporaryDir;

namespace loupe {

/// The built-in models. Their paths are "sample:NAME". They go to disk while the window lasts, so that they
/// are mapped, watched and timed like any other file.
class Samples {
  Q_DECLARE_TR_FUNCTIONS(Samples)

public:
  /// A card of the start page: a question, and the sample that answers it.
  struct Offer {
    QuestionPicture picture;
    QString question;
    QString remark;
    Request request;
  };

  Samples();
  ~Samples();

  /// Those of --sample: the quantised Llama, then its original.
  static QStringList paths();
  /// The other way round, as A and B.
  static QStringList pair();
  static QList<Offer> offers();
  static bool has(const QString& path);

  /// Any other path stays as it is. Throws an Error if the sample cannot be written.
  QString fileOf(const QString& path);
  /// The reverse.
  QString pathOf(const QString& file) const;
  /// Whether it is a sample on disk, or a part of one.
  bool holds(const QString& file) const;

private:
  std::list<RemovedOnSignal> removals_;
  std::unique_ptr<QTemporaryDir> folder_;
};

}  // namespace loupe
