#pragma once

#include <array>

#include "model/base/tensor/checkpoint.h"

/// np.save keeps only the size of a type that NumPy lacks, so the user has to say what it was.
namespace loupe {

/// What such an array may hold.
inline constexpr std::array kLostTypes{DType::BF16,    DType::F16,         DType::F8_E4M3,
                                       DType::F8_E5M2, DType::F8_E4M3FNUZ, DType::F8_E5M2FNUZ,
                                       DType::F8_E8M0, DType::U16,         DType::U8};

/// From names that commas separate. Throws an Error for any other text.
std::vector<DType> parseLostTypes(std::string_view names);
/// The reverse.
std::string lostTypesText(const std::vector<DType>& types);

/// Gives each tensor with a lost type the one of `types` that has its size, and a note that says so.
void assumeLostTypes(Checkpoint& checkpoint, const std::vector<DType>& types);

}  // namespace loupe
