"""Random memory operations whose results do not depend on the order in which lanes run."""
import random

from .arithmetic import Maker, bitcast, resize, without_nans
from .ir_types import I1, I8, I16, I32, I64, VOID, Type
from .program import INPUT_BYTES, OWN_BYTES, SPACES, Expression

COMMUTING = ("add", "and", "or", "xor", "min", "max", "umin", "umax")
BARRIER = ('fence syncscope("workgroup") release\n$m\ncall void @llvm.amdgcn.s.barrier()\n'
           'fence syncscope("workgroup") acquire')


def stored_type(kind: Type) -> Type:
    """A type without padding that holds the bits of `kind`."""
    return kind if kind.bits % 8 == 0 else kind.integer(-(-kind.bits // 8) * 8)


def fits_own_memory(kind: Type) -> bool:
    return stored_type(kind).total_bits <= 4 * OWN_BYTES


class Memory:
    def __init__(self, rng: random.Random, bases: list[str], descriptor_flags: int, in_kernel: bool) -> None:
        self.rng = rng
        self.bases = bases
        self.descriptor_flags = descriptor_flags
        self.in_kernel = in_kernel

    def alignment(self, kind: Type) -> int:
        size = stored_type(kind).total_bits // 8
        natural = min(16, size & -size)
        return natural if self.rng.random() < 0.7 else min(natural, self.rng.choice((1, 2, 4, 4, 8)))

    def offset(self, pointer: str, base: str, span: int, alignment: int) -> str:
        """Lines that make `$tp`, aligned and less than `span` bytes above `base`, from the operand `$0`."""
        constant = self.rng.randrange(span // 2) & -alignment
        flags = self.rng.choice(("", "inbounds "))
        return (f"$tat = and i32 $0, {(span // 2 - 1) & -alignment}\n"
                f"$tq = getelementptr {flags}i8, {pointer} {base}, i32 $tat\n"
                f"$tp = getelementptr {flags}i8, {pointer} $tq, i32 {constant}\n")

    def index(self, operand: Maker) -> Expression:
        return operand(I32) if self.rng.random() < 0.6 else Expression(I32, str(self.rng.randrange(OWN_BYTES)))

    def own_address(self, alignment: int, operand: Maker, atomic: bool = False) -> tuple[str, str, list[Expression]]:
        """Lines that make `$tp` in the first half of the lane's own memory, its type, and their two operands."""
        bases = [base for base in self.bases if not atomic or base != "%private"]
        first, second = self.rng.choice(bases), self.rng.choice(bases)
        if self.rng.random() < 0.8:
            lines = self.offset(SPACES[first], first, OWN_BYTES // 2, alignment)
            return lines, SPACES[first], [self.index(operand), Expression(I1, "0")]
        lines = (f"$ta = addrspacecast {SPACES[first]} {first} to ptr\n"
                 f"$tb = addrspacecast {SPACES[second]} {second} to ptr\n"
                 "$tflat = select i1 $1, ptr $ta, ptr $tb\n" + self.offset("ptr", "$tflat", OWN_BYTES // 2, alignment))
        return lines, "ptr", [self.index(operand), operand(I1)]

    def load_input(self, kind: Type, index: Expression) -> Expression:
        held, alignment = stored_type(kind), self.alignment(kind)
        lines = self.offset("ptr addrspace(1)", "%in", INPUT_BYTES // 2, alignment)
        return resize(Expression(held, f"{lines}$r = load {held}, ptr addrspace(1) $tp, align {alignment}", [index]),
                      kind)

    def load_own(self, kind: Type, operand: Maker) -> Expression:
        held, alignment = stored_type(kind), self.alignment(kind)
        lines, pointer, operands = self.own_address(alignment, operand)
        volatile = "volatile " if self.rng.random() < 0.05 else ""
        return resize(Expression(held, f"{lines}$r = load {volatile}{held}, {pointer} $tp, align {alignment}",
                                 operands), kind)

    def load_buffer(self, operand: Maker) -> Expression:
        """The descriptor and the scalar offset may both be divergent."""
        lines = self.offset("ptr addrspace(1)", "%in", INPUT_BYTES // 4, 4)
        return Expression(I32, f"{lines}$tlane = and i32 $1, 252\n$tscalar = and i32 $2, 252\n"
                          "$trsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) $tp, "
                          f"i16 0, i64 1024, i32 {self.descriptor_flags})\n"
                          "$r = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) $trsrc, i32 $tlane, "
                          "i32 $tscalar, i32 0)", [self.index(operand), operand(I32), self.index(operand)])

    def store_own(self, kind: Type, operand: Maker) -> Expression:
        held, alignment = stored_type(kind), self.alignment(kind)
        lines, pointer, operands = self.own_address(alignment, operand)
        return Expression(VOID, f"{lines}store {held} $2, {pointer} $tp, align {alignment}",
                          [*operands, resize(without_nans(operand(kind)), held)])

    def ordering(self) -> tuple[str, str]:
        scope = self.rng.choice(("", 'syncscope("agent") ', 'syncscope("workgroup") ', 'syncscope("wavefront") '))
        return scope, self.rng.choice(("monotonic", "monotonic", "acquire", "acq_rel", "seq_cst"))

    def atomic_own(self, operand: Maker) -> Expression:
        kind = self.rng.choice((I32, I32, I32, I64, I64, I16, I8))
        lines, pointer, operands = self.own_address(kind.bits // 8, operand, atomic=True)
        scope, order = self.ordering()
        name = self.rng.choice((*COMMUTING, "sub", "xchg", "nand", "uinc_wrap", "udec_wrap", "usub_sat", "cmpxchg"))
        if name != "cmpxchg":
            return Expression(kind, f"{lines}$r = atomicrmw {name} {pointer} $tp, {kind} $2 {scope}{order}",
                              [*operands, operand(kind)])
        return Expression(kind, f"{lines}$tnow = load {kind}, {pointer} $tp\n"
                          f"$twant = select i1 $3, {kind} $tnow, {kind} $2\n"
                          f"$tboth = cmpxchg {pointer} $tp, {kind} $twant, {kind} $2 {scope}{order} monotonic\n"
                          f"$r = extractvalue {{{kind}, i1}} $tboth, 0", [*operands, operand(kind), operand(I1)])

    def atomic_shared(self, operand: Maker) -> Expression:
        """Each cell takes one operation that commutes. The last two check returned values: steps v from each old value
        add up to the same sum of v * (2 * old + v), a difference of squares, in any order."""
        cell = self.rng.randrange(len(COMMUTING) + 3)
        suffix = 'syncscope("agent") monotonic'
        if cell < len(COMMUTING):
            return Expression(VOID, f"$tp = getelementptr i32, ptr addrspace(1) %out, i32 {cell}\n"
                              f"$told = atomicrmw {COMMUTING[cell]} ptr addrspace(1) $tp, i32 $0 {suffix}",
                              [operand(I32)])
        return Expression(VOID, "$tp = getelementptr i32, ptr addrspace(1) %out, i32 8\n"
                          "$tq = getelementptr i32, ptr addrspace(1) %out, i32 9\n"
                          f"$told = atomicrmw add ptr addrspace(1) $tp, i32 $0 {suffix}\n"
                          "$ttwice = shl i32 $told, 1\n$tsum = add i32 $ttwice, $0\n$tgain = mul i32 $tsum, $0\n"
                          f"$tdone = atomicrmw add ptr addrspace(1) $tq, i32 $tgain {suffix}", [operand(I32)])

    def load_neighbour(self, group_size: int, operand: Maker) -> Expression:
        """Reads another lane's LDS between two barriers; the whole workgroup must come here."""
        return Expression(I32, f"$tmine = load i32, ptr addrspace(3) %lds\n{BARRIER}\n"
                          f"$tlane = urem i32 $0, {group_size}\n"
                          f"$tp = getelementptr [{OWN_BYTES} x i8], ptr addrspace(3) @$p.lds, i32 $tlane\n"
                          "$ttheirs = load i32, ptr addrspace(3) $tp\n"
                          f"{BARRIER}\n$r = sub i32 $ttheirs, $tmine", [operand(I32)])


def store_result(value: Expression, offset: int) -> tuple[Expression, int]:
    """Stores a value in the lane's results, and gives the next free offset."""
    held = stored_type(value.type)
    value = resize(value, held) if not held.float_name else bitcast(value, held.integer())
    store = Expression(VOID, f"$tp = getelementptr i8, ptr addrspace(1) %own, i32 {offset}\n"
                       f"store {value.type} $0, ptr addrspace(1) $tp, align 4", [value])
    return store, offset + -(-held.total_bits // 32) * 4
