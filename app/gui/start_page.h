#pragma once

#include <QWidget>

#include "model/session/job_queue.h"

class QPushButton;

namespace loupe {

class FilterBox;
class ModelList;
class Opener;
class Preferences;

/// The ways to open something: the dialogs, recent files, models that are already downloaded, and the
/// samples.
class StartPage : public QWidget {
  Q_OBJECT

public:
  StartPage(JobQueue& jobs, Preferences& preferences, Opener& opener, QWidget* parent = nullptr);

  /// Looks for the models again. `canReturn` says whether files are open behind the page.
  void refresh(bool canReturn);
  void focusFilter();

signals:
  void returnWanted();

private:
  QWidget* makeSide(Opener& opener);
  void listRecent();

  Preferences& preferences_;
  QPushButton* return_ = nullptr;
  FilterBox* filter_;
  ModelList* list_;
  /// Apart, so that a slow disk holds up only its own section.
  JobSlot listingRecent_;
  JobSlot listingHub_;
  JobSlot listingOllama_;
};

}  // namespace loupe
