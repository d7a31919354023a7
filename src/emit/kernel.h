#pragma once

#include "emit/function_code.h"
#include "object/descriptor.h"
#include "object/metadata.h"

namespace comber::emit {

/// A kernel's descriptor, from what it needs together with its callees. Fails if that is more than the chip has.
object::KernelDescriptor describe_kernel(const isa::Target& target, const FunctionInfo& info,
                                         const mir::Resources& total, size_t code_bytes);

struct Occupancy {
  unsigned waves;     ///< Per SIMD, without dynamic LDS.
  const char* limit;  ///< "chip", "vgprs", "sgprs" or "lds".
};
Occupancy find_occupancy(const isa::Target& target, const FunctionInfo& info, const mir::Resources& total,
                         unsigned reserved_vgprs, unsigned sgprs);

/// Its entry in the metadata, which points into `program`; `symbol` is left for the caller.
object::KernelMetadata kernel_metadata(const isa::Target& target, const Program& program, const FunctionInfo& info,
                                       const mir::Resources& total, const object::KernelDescriptor& descriptor);

}  // namespace comber::emit
