#pragma once

#include <span>
#include <vector>

#include "opt/linear_form.h"

namespace comber::opt {

/// Accesses whose addresses differ only by constants and in one extended b32, their index. Modulo 2^32, the indices
/// differ by constants and by multiples of one stride.
struct IndexRun {
  struct Member {
    Value access;
    int64_t rows;      ///< Its index is the first member's, plus this many strides,
    int64_t elements;  ///< plus this.
    int64_t bytes;     ///< What its address adds to the first member's besides.
  };

  LinearForm first_index;
  Extension extension;
  uint64_t element_bytes;
  std::vector<Member> members;  ///< In their order in the block.
};

/// The runs among a block's loads and stores that are long enough to be worth a test, the longest first. No access
/// is in two. Costs a scan if the block extends few sums that may wrap.
std::vector<IndexRun> find_index_runs(const ir::Function& function, std::span<const Value> block);

}  // namespace comber::opt
