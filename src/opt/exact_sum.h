#pragma once

#include "opt/linear_form.h"

namespace comber::opt {

/// A value that equals `form` in every lane where the form's terms are not poison, or no_value.
///
/// The linear form of `sum` may rest on flags, which hold only in the lanes that use it. This gives `sum` itself if it
/// makes no such promise, and otherwise the same operations without their flags, if those still have that form.
Value exact_sum(ir::Builder& builder, Value sum, const LinearForm& form);

/// Whether a lane that starts the instruction may never reach the next one.
bool may_not_return(const ir::Function& function, Value value);

}  // namespace comber::opt
