#pragma once

#include <QWidget>

#include "app/gui/model_list.h"
#include "model/live/session/job_queue.h"
#include "views/parts/widgets/filter_box.h"

class QAbstractButton;

namespace loupe {

class Opener;
class Preferences;

/// The questions that the program answers, beside the ways to open something: the dialogs, recent files and
/// models that are already downloaded.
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
  static QWidget* makeQuestions(Opener& opener);
  void listRecent();

  Preferences& preferences_;
  QAbstractButton* return_ = nullptr;
  FilterBox* filter_ = new FilterBox(tr("Find a model, or type its path or address"));
  ModelList* list_ = new ModelList;
  /// Apart, so that a slow disk holds up only its own section.
  JobSlot listingRecent_;
  JobSlot listingHub_;
  JobSlot listingOllama_;
};

}  // namespace loupe
