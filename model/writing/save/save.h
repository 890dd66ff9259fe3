#pragma once

#include "model/writing/save/save_plan.h"

namespace loupe {

enum class SaveStep : uint8_t { Create, Write, Sync, ReadBack, Move };
/// Hears of each step just before it is taken, and of the file or folder that it acts on. It may throw.
using SaveObserver = std::function<void(SaveStep, const Path&)>;

/// The files appear whole or not at all. After any failure or cancel, all is as it was.
void save(const SavePlan& plan, const Work& work = {}, const SaveObserver& observer = {});

/// Throws the Error that a save would for a value that does not fit its new dtype.
void checkCasts(const SavePlan& plan, const Work& work = {});

}  // namespace loupe
