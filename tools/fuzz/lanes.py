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


def _mfma(kind: Type, accumulator: str, result: str) -> str:
    """On the bytes of `$0` and `$1`, so it is exact."""
    size = kind.length
    lines = [f"$m\n{result} = call {kind} @llvm.amdgcn.mfma.i32.{size}x{size}x4i8(i32 $0, i32 $1, "
             f"{kind} {accumulator}, i32 0, i32 0, i32 0) ;gpu"]
    product = "poison"
    for i in range(size):
        lines += [f";host $te{i} = call i32 @host_matrix(i32 $0, i32 $1, i32 {size}, i32 {i})",
                  f";host $tv{i} = insertelement {kind} {product}, i32 $te{i}, i32 {i}"]
        product = f"$tv{i}"
    return "\n".join([*lines, f";host {result} = add {kind} {accumulator}, {product}\n"])


def matrix_product(accumulator: Expression, operand: Maker) -> Expression:
    """All lanes must be active."""
    return Expression(accumulator.type, _mfma(accumulator.type, "$2", "$r"), [operand(I32), operand(I32), accumulator])


def _splat(kind: Type, value: str, name: str) -> str:
    return (f"{name}.one = insertelement {kind} poison, i32 {value}, i32 0\n"
            f"{name} = shufflevector {kind} {name}.one, {kind} poison, {kind} zeroinitializer\n")


def _product_in_some_rows(rng: random.Random, wmma_dwords: int) -> str:
    """Lines that make `$tproduct` from what does not depend on the rows of lanes that are off."""
    if wmma_dwords:
        factor, kind = Type(32, "", wmma_dwords), Type(32, "", 8)
        return (_splat(factor, "$0", "$ta") + _splat(factor, "$1", "$tb") + _splat(kind, "$2", "$tc") +
                f"$td = call {kind} @llvm.amdgcn.wmma.i32.16x16x16.iu8(i1 1, {factor} $ta, i1 0, {factor} $tb, "
                f"{kind} $tc, i1 0) ;gpu\n$tany = extractelement {kind} $td, i32 {rng.randrange(8)} ;gpu\n"
                "$tproduct = and i32 $tany, %zero ;gpu\n;host $tproduct = add i32 0, 0\n")
    kind = rng.choice(ACCUMULATORS)
    return (_splat(kind, "$2", "$tc") + _mfma(kind, "$tc", "$td") +
            f"$town = lshr i32 %tid, 2\n$tat = and i32 $town, {kind.length - 1}\n"
            f"$tproduct = extractelement {kind} $td, i32 $tat\n")


def matrix_in_branch(rng: random.Random, wmma_dwords: int, operand: Maker) -> Expression:
    """Some rows of 16 lanes multiply, while the others hold many values for the other arm. All lanes must come here.
    `wmma_dwords` is the size of a WMMA's factor, or zero for an MFMA."""
    quad, count = Type(32, "", 4), rng.choice((2, 6, 10, 14, 16))
    lines = "".join(f"$tp{i} = getelementptr {quad}, ptr addrspace(1) %in, i32 $tlane{i % 2}, i32 {4 * i}\n"
                    f"$theld{i} = load volatile {quad}, ptr addrspace(1) $tp{i}\n" for i in range(count))
    sums = f"$tsum0 = freeze {quad} $theld0\n" + "".join(
        f"$tsum{i} = {('add', 'xor')[i % 2]} {quad} $theld{i}, $tsum{i - 1}\n" for i in range(1, count))
    arms = ["$lmultiplies:\n" + _product_in_some_rows(rng, wmma_dwords) + "br label $tend\n",
            f"$lholds:\n{sums}$tkept = call i32 @llvm.vector.reduce.add({quad} $tsum{count - 1})\nbr label $tend\n"]
    return Expression(I32, f"$tlane0 = and i32 %tid, 63\n$tlane1 = xor i32 $tlane0, 5\n{lines}"
                      f"$trow = lshr i32 %tid, 4\n$trows = lshr i32 {rng.choice((1, 2, 5, 6, 9, 14))}, $trow\n"
                      "$ttest = trunc i32 $trows to i1\nbr i1 $ttest, " +
                      ", ".join(rng.sample(("label $tmultiplies", "label $tholds"), 2)) + "\n" +
                      "".join(rng.sample(arms, 2)) +
                      "$lend:\n$r = phi i32 [$tproduct, $tmultiplies], [$tkept, $tholds]",
                      [operand(I32) for _ in range(3)])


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
