#pragma once

namespace comber::mir {
struct Function;
}

namespace comber::sync {

/// Puts s_clause before each longer run of vector loads, so that other waves do not break up its use of the cache.
///
/// Requires  final code: nothing may come between the loads afterwards.
/// Cost      Linear; nothing on a chip without it.
void form_clauses(mir::Function& function);

}  // namespace comber::sync
