// OpenCL's printf: a record in the runtime's buffer, holding the format's number and the arguments.
#include "import/lowering.h"

namespace comber::import {

Parts Lowering::lower_printf(const Node& call) { fail("'{}' is not supported", callee_name(call)); }

}  // namespace comber::import
