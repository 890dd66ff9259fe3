#pragma once

#include <QWidget>

#include "app/gui/model_list.h"
#include "model/live/session/job_queue.h"
#include "views/parts/widgets/filter_box.h"

class QPushButton;

namespace loupe {

class Opener;
class Preferences;

/// The ways to open something: the dialogs, recent files, models that are already downloaded, and the
/// samples.
class StartPage : public QWidget {
  Q_OBJECT

public:
  StartPage(JobQueue& jobs, Preferences& preferences, Opener& opener);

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
  FilterBox* filter_ = new FilterBox(tr("Search the models on this computer, or type a path or an address"));
  ModelList* list_ = new ModelList;
  /// Apart, so that a slow disk holds up only its own section.
  JobSlot listingRecent_;
  JobSlot listingHub_;
  JobSlot listingOllama_;
};

}  // namespace loupe
