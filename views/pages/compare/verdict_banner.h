#pragma once

#include "model/live/session/live_comparison.h"
#include "views/parts/pages/banner.h"

namespace loupe {

class AccountBar;

/// A comparison's verdict, with the parts of its account under it.
class VerdictBanner : public Banner {
  Q_OBJECT

public:
  explicit VerdictBanner(const LiveComparison& live);

  void refresh();
  AccountBar& account() const { return *account_; }

private:
  const LiveComparison& live_;
  AccountBar* account_;
};

}  // namespace loupe
