#pragma once

#include "import/lower/accessor.h"
#include "import/lower/floats.h"

// OpenCL's printf. A call appends a record to the runtime's buffer: the format's number, then the arguments in whole
// dwords. The buffer starts with two dwords: the bytes in use, and its size. The metadata lists each format as
// `number:argument count:each argument's size:text`. Where clang has written the records itself, it leaves
// calls of `__printf_alloc`, after the device library has been linked.
namespace comber::import {

Parts lower_printf(Context& cx, Floats& floats, Accessor& accessor, const Node& call);
/// The address of room for a record of so many bytes, or zero if the buffer is full.
ir::Value reserve_printf_record(Context& cx, Accessor& accessor, ir::Value bytes);

}  // namespace comber::import
