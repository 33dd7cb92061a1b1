#pragma once

#include <bit>
#include <cstdint>

/// Sets of the numbers from 0 to 62, a bit for each.
namespace schedulerd::bits {

using Set = std::uint64_t;

constexpr Set only(unsigned value) { return Set{1} << value; }
constexpr Set below(unsigned value) { return only(value) - 1; }
constexpr Set range(unsigned first, unsigned last) { return below(last + 1) & ~below(first); }
constexpr bool has(Set set, unsigned value) { return (set & only(value)) != 0; }
constexpr unsigned count(Set set) { return std::popcount(set); }

/// The least and the greatest member of a set that is not empty.
constexpr unsigned lowest(Set set) { return std::countr_zero(set); }
constexpr unsigned highest(Set set) { return 63 - std::countl_zero(set); }

constexpr Set without_lowest(Set set) { return set & (set - 1); }

/// The first number from `value` on that is not a member.
constexpr unsigned end_of_run(Set set, unsigned value) { return value + std::countr_one(set >> value); }

}  // namespace schedulerd::bits
