#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "import/source.h"

namespace llvm {
class MDNode;
class Metadata;
}  // namespace llvm

namespace comber::import {

/// Copies a node of debug information; one of another kind is an `other`. `refer` gives the id of a node that it names.
source::Metadata describe_debug_node(source::Module& module, const llvm::MDNode& node,
                                     llvm::function_ref<source::MetadataId(const llvm::Metadata*)> refer);

}  // namespace comber::import
