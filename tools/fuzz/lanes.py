"""Random cross-lane operations. `host_runtime.c` says what each one does."""
import random

from .arithmetic import Maker, resize
from .ir_types import I1, I32, Type
from .program import Expression


REDUCTIONS = ("add", "and", "or", "xor", "umin", "umax", "min", "max")
ACCUMULATORS = (Type(32, "", 4), Type(32, "", 16))


def _intrinsic(name: str, arguments: str, *operands: Expression, kind: Type = I32) -> Expression:
    return Expression(kind, f"$m\n$r = call {kind} @llvm.amdgcn.{name}({arguments})", list(operands))


def _dpp(rng: random.Random, operand: Maker) -> Expression:
    quad_perm, row_shift_left, row_shift_right, row_rotate_right = 0, 0x100, 0x110, 0x120
    kind = rng.choice((quad_perm, row_shift_left, row_shift_right, row_rotate_right))
    control = kind + (rng.getrandbits(8) if kind == quad_perm else rng.randint(1, 15))
    rows, banks = (rng.choice((15, 15, rng.getrandbits(4))) for _ in range(2))
    arguments = f"i32 $0, i32 $1, i32 {control}, i32 {rows}, i32 {banks}, i1 {rng.getrandbits(1)}"
    return _intrinsic("update.dpp.i32", arguments, operand(I32), operand(I32))


def reduction(rng: random.Random, operand: Maker) -> Expression:
    """The operand is never a constant, because LLVM 22 wrongly folds the sum of one to that constant."""
    operation = rng.randrange(len(REDUCTIONS))
    return Expression(I32, f"$tx = add i32 $0, %n\n$m\n;host $r = call i32 @host_reduce(i32 $tx, i32 {operation})\n"
                      f"$r = call i32 @llvm.amdgcn.wave.reduce.{REDUCTIONS[operation]}.i32(i32 $tx, i32 0) ;gpu",
                      [operand(I32)])


def whole_wave(operand: Maker) -> Expression:
    """Adds the value of the lane before in the row, which is 7 if that lane is inactive."""
    shift = "call i32 @llvm.amdgcn.update.dpp.i32(i32 {}, i32 {}, i32 273, i32 15, i32 15, i1 0)"
    return Expression(I32, "$m\n$tall = call i32 @llvm.amdgcn.set.inactive.i32(i32 $0, i32 7) ;gpu\n"
                      f"$tnext = {shift.format(0, '$tall')} ;gpu\n$tsum = add i32 $tall, $tnext ;gpu\n"
                      "$r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 $tsum) ;gpu\n"
                      ";host $tcolumn = and i32 %tid, 15\n;host $tedge = icmp eq i32 $tcolumn, 0\n"
                      ";host $told = select i1 $tedge, i32 0, i32 7\n"
                      f";host $tnext = {shift.format('$told', '$0')}\n;host $r = add i32 $0, $tnext", [operand(I32)])


def matrix_product(accumulator: Expression, operand: Maker) -> Expression:
    """An MFMA on bytes, which is exact. All lanes must be active."""
    kind, size = accumulator.type, accumulator.type.length
    lines = [f"$m\n$r = call {kind} @llvm.amdgcn.mfma.i32.{size}x{size}x4i8(i32 $0, i32 $1, {kind} $2, "
             "i32 0, i32 0, i32 0) ;gpu"]
    product = "poison"
    for i in range(size):
        lines += [f";host $te{i} = call i32 @host_matrix(i32 $0, i32 $1, i32 {size}, i32 {i})",
                  f";host $tv{i} = insertelement {kind} {product}, i32 $te{i}, i32 {i}"]
        product = f"$tv{i}"
    lines.append(f";host $r = add {kind} $2, {product}")
    return Expression(kind, "\n".join(lines), [operand(I32), operand(I32), accumulator])


def cross_lane(rng: random.Random, wave_size: int, all_active: bool, operand: Maker) -> Expression:
    """An i32. Operations that name a lane are made only where all lanes are active."""
    mask = Type(wave_size)
    naming_a_lane = ("readlane", "writelane", "permute", "swizzle") if all_active else ()
    choice = rng.choice(("ballot", "count", "first", "dpp", *naming_a_lane))
    if choice in ("ballot", "count"):
        ballot = _intrinsic(f"ballot.{mask}", "i1 $0", operand(I1), kind=mask)
        if choice == "count":
            return Expression(I32, "$r = call i32 @llvm.amdgcn.mbcnt.lo(i32 $0, i32 $1)",
                              [resize(ballot, I32), operand(I32)])
        folded = Expression(mask, f"$thigh = lshr {mask} $0, {wave_size // 2}\n$r = add {mask} $0, $thigh", [ballot])
        return resize(folded, I32)
    if choice == "first":
        return _intrinsic("readfirstlane.i32", "i32 $0", operand(I32))
    if choice == "dpp":
        return _dpp(rng, operand)
    if choice == "swizzle":
        return _intrinsic("ds.swizzle", f"i32 $0, i32 {rng.getrandbits(15)}", operand(I32))
    if choice == "readlane":
        return _intrinsic("readlane.i32", f"i32 $0, i32 {rng.randrange(wave_size)}", operand(I32))
    if choice == "writelane":
        return _intrinsic("writelane.i32", f"i32 %n, i32 {rng.randrange(wave_size)}, i32 $0", operand(I32))
    # Some chips permute only inside each half of a wave of 64.
    return Expression(I32, "$tlow = and i32 $0, 31\n$thalf = and i32 %tid, 32\n$tlane = or i32 $tlow, $thalf\n"
                      "$tbyte = shl i32 $tlane, 2\n$m\n$r = call i32 @llvm.amdgcn.ds.bpermute(i32 $tbyte, i32 $1)",
                      [operand(I32), operand(I32)])
