#pragma once

#include "ir/function.h"
#include "ir/pass.h"

namespace comber::opt {

/// Takes out of each kernel's metadata the runtime's services that its code cannot reach: hostcall, the heap, queues
/// and grid synchronisation. The runtime sets up each that is listed, and refuses hostcall without PCIe atomics.
///
/// Method    A function reaches the fields that it loads at constant offsets, and those of its callees. It reaches all
///           if it does anything else with their address, or makes a call that cannot be followed.
/// Cost      Nothing if attributes have already ruled the services out; otherwise linear.
void drop_hidden_arguments(ir::Module& module, const isa::Target& target, const PassOptions& options);

}  // namespace comber::opt
