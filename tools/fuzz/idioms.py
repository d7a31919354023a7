"""Patterns from real programs, which particular passes look for and single random operations would seldom form."""
import random
from collections.abc import Callable

from . import float_modes, poison
from .arithmetic import Maker
from .ir_types import DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, VOID, Type
from .memory import Memory
from .program import OWN_BYTES, RECORD, SPACES, Expression


def _convert(name: str, value: str, source: Type, kind: Type) -> str:
    cast = "bitcast" if source.bits == kind.bits else "trunc" if kind.bits < source.bits else "zext"
    return f"{name} = {cast} {source} {value} to {kind}"


def burst(memory: Memory, operand: Maker) -> Expression:
    """Neighbouring loads and stores, through two pointers that may overlap."""
    rng = memory.rng
    base = rng.choice(memory.bases + ["%in", "%flat"])
    pointer = SPACES.get(base, SPACES["%own"])
    alignment = rng.choice((4, 8, 16))
    lines = [f"$tat{i} = and i32 ${i}, {31 & -alignment}\n$tb{i} = getelementptr i8, {pointer} {base}, i32 $tat{i}"
             for i in range(2)]
    kind, offset, total = rng.choice((I8, I16, I32, I32, I32, I64)), 0, "$2"
    stores = 0 if base == "%in" else rng.choice((0, 0.3, 1))
    for i in range(rng.randint(2, 8)):
        kind = rng.choice((I8, I16, I32, I64)) if rng.random() < 0.15 else kind
        size = kind.bits // 8
        offset = (rng.randrange(32) if rng.random() < 0.2 else offset + size - 1) % 32 & -size
        known = min(alignment, offset & -offset or alignment)
        lines.append(f"$tp{i} = getelementptr inbounds i8, {pointer} $tb{int(rng.random() < 0.2)}, i32 {offset}")
        if rng.random() < stores:
            lines += [f"$tw{i} = add i32 {rng.choice((total, '$2', '0'))}, {rng.randrange(200)}",
                      _convert(f"$tv{i}", f"$tw{i}", I32, kind),
                      f"store {kind} $tv{i}, {pointer} $tp{i}, align {known}"]
        else:
            lines += [f"$tv{i} = load {kind}, {pointer} $tp{i}, align {known}",
                      _convert(f"$tw{i}", f"$tv{i}", kind, I32),
                      f"$tm{i} = mul i32 {total}, 3\n$ts{i} = add i32 $tm{i}, $tw{i}"]
            total = f"$ts{i}"
        offset += size
    return Expression(I32, "\n".join([*lines, f"$r = add i32 {total}, 1"]),
                      [memory.index(operand), memory.index(operand), operand(I32)])


def stride(memory: Memory, operand: Maker) -> Expression:
    """A load whose address is linear in the lane and in the loop's round. Any part of the index may be negative."""
    rng = memory.rng
    index = rng.choice((I32, I64))
    terms = [("%tid", rng.randint(-1, 1)), ("$i", rng.randint(-16, 16)), ("$tsome", rng.randint(-2, 2)),
             ("1", rng.randint(-20, 20))]
    rng.shuffle(terms)
    lines = ["$tsome = and i32 $0, 7\n$tp = getelementptr i8, ptr addrspace(1) %in, i32 1024"]
    element, pointer, total = rng.choice((I8, I16, I32)), "$tp", "0"
    for i, (value, factor) in enumerate(terms):
        flags = rng.choice(("", "nsw "))
        lines.append(f"$tm{i} = mul {flags}i32 {value}, {factor}\n$ts{i} = add {flags}i32 {total}, $tm{i}")
        total = f"$ts{i}"
        if i + 1 == len(terms) or rng.random() < 0.4:
            lines += [f"$tx{i} = {'sext' if index == I64 else 'bitcast'} i32 {total} to {index}",
                      f"$tp{i} = getelementptr {rng.choice(('', 'inbounds '))}{element}, ptr addrspace(1) {pointer}, "
                      f"{index} $tx{i}"]
            pointer, total = f"$tp{i}", "0"
    return Expression(element, "\n".join([*lines, f"$r = load {element}, ptr addrspace(1) {pointer}"]), [operand(I32)])


def far(memory: Memory, operand: Maker) -> Expression:
    """An access at a constant distance from a pointer that is far outside its object, to try each offset field."""
    rng = memory.rng
    base = rng.choice(memory.bases + ["%in", "%flat"])
    pointer, index = SPACES.get(base, SPACES["%own"]), rng.choice((I32, I64))
    power = rng.choice((6, 8, 10, 11, 12, 13, 16, 20, 21, 23, 24, 30, 31 if index == I64 else 7, index.bits - 2))
    distance = rng.choice((1, 1, -1)) * (1 << power) + rng.choice((-8, -4, 0, 4))
    cast = rng.choice(("sext", "zext")) if index == I64 else "bitcast"
    lines = (f"$tat = and i32 $0, 28\n$tsum = add i32 $tat, %zero\n$twide = {cast} i32 $tsum to {index}\n"
             f"$tzero = {cast} i32 %zero to {index}\n$tscale = add {index} $tzero, 1\n"
             f"$tback = mul {index} $tscale, {-distance}\n")
    steps = ["$twide", "$tback"] if rng.random() < 0.5 else ["$tboth"]
    steps.insert(rng.choice((0, 1, 2, 2)), str(distance))
    lines += f"$tboth = add {index} $twide, $tback\n"
    for i, step in enumerate(steps):
        lines += f"$tp{i} = getelementptr i8, {pointer} {base if i == 0 else f'$tp{i - 1}'}, {index} {step}\n"
    address, operands = f"{pointer} $tp{len(steps) - 1}", [rng.choice((operand(I32), Expression(I32, "%n")))]
    if base != "%in" and rng.random() < 0.4:
        return Expression(VOID, f"{lines}store i32 $1, {address}", [*operands, operand(I32)])
    return Expression(I32, f"{lines}$r = load i32, {address}", operands)


def _exact_float(rng: random.Random, kind: Type, depth: int, lines: list[str]) -> str:
    """Appends arithmetic on small numbers that never rounds, whatever its flags allow."""
    flags = rng.choice(("", "contract ", "fast ", "nnan nsz "))
    if depth == 0 and rng.random() < 0.3:
        constant = rng.choice(("0.0", "0.5", "1.0", "2.0", "4.0", "-1.0"))
        return f"splat ({kind.element} {constant})" if kind.length else constant
    if depth == 0:
        source = rng.choice((kind, kind.like(HALF)))
        value = f"$t{rng.choice('abc')}{source.bits}"
        text = f"fpext {source} {value} to {kind}" if source != kind else f"bitcast {kind} {value} to {kind}"
    else:
        a, b = (_exact_float(rng, kind, rng.choice((0, depth - 1, depth - 1)), lines) for _ in range(2))
        name = rng.choice("fadd fadd fsub fmul fmul fmul minnum maxnum select".split())
        text = f"{name} {flags}{kind} {a}, {b}"
        if name.endswith("num"):
            text = f"call {flags}{kind} @llvm.{name}({kind} {a}, {kind} {b})"
        if name == "select":
            lines.append(f"$t{len(lines)} = fcmp {flags}{rng.choice(('olt', 'ogt', 'ule', 'uge'))} {kind} {a}, {b}")
            text = f"select {flags}{kind.like(I1)} $t{len(lines) - 1}, {kind} {a}, {kind} {b}"
    lines.append(f"$t{len(lines)} = {text}")
    if modifier := rng.choice(("", "", "", "fneg {0} {1}", "call {0} @llvm.fabs({0} {1})")):
        lines.append(f"$t{len(lines)} = " + modifier.format(kind, f"$t{len(lines) - 1}"))
    return f"$t{len(lines) - 1}"


def fast_math(memory: Memory, operand: Maker) -> Expression:
    kind = Type(0, "", memory.rng.choice((0, 0, 2))).like(memory.rng.choice((HALF, FLOAT, FLOAT, DOUBLE)))
    whole, lines = kind.like(I32), []
    for i, name in enumerate("abc"):
        lines.append(f"$t{name} = ashr {whole} ${i}, {whole.splat(29)}")
        lines += [f"$t{name}{each.bits} = sitofp {whole} $t{name} to {each}"
                  for each in dict.fromkeys((kind, kind.like(HALF)))]
    value = _exact_float(memory.rng, kind, 2 if kind.bits == 16 else 3, lines)
    scale = f"splat ({kind.element} 16.0)" if kind.length else "16.0"
    lines += [f"$tscaled = fmul {kind} {value}, {scale}", f"$r = fptosi {kind} $tscaled to {whole}"]
    return Expression(whole, "\n".join(lines), [operand(whole) for _ in range(3)])


def bit_intrinsic(memory: Memory, operand: Maker) -> Expression:
    """The chip's own integer operations, which the optimiser folds and knows bits of."""
    name = memory.rng.choice(("ubfe.i32", "sbfe.i32", "perm", "alignbyte", "mul.i24.i32", "mul.u24.i32"))
    operands = [operand(I32) for _ in range(2 if name.startswith("mul") else 3)]
    if name == "perm" and memory.rng.random() < 0.7:
        operands[2] = Expression(I32, str(sum(memory.rng.randrange(14) << shift for shift in range(0, 32, 8))))
    lines = "$tby = and i32 $2, 3\n" if name == "alignbyte" else ""
    arguments = ", ".join("i32 $tby" if lines and i == 2 else f"i32 ${i}" for i in range(len(operands)))
    return Expression(I32, f"{lines}$r = call i32 @llvm.amdgcn.{name}({arguments})", operands)


def cursor(memory: Memory, operand: Maker) -> Expression:
    """Moves a pointer variable, or goes through it, so that pointers meet in phis."""
    rng = memory.rng
    name = rng.choice([memory.bases[-1], "%flat"])
    pointer, action = SPACES[name], rng.choice(("move", "load", "store"))
    if action == "move":
        base = rng.choice(memory.bases) if name == "%flat" else name
        cast = "addrspacecast" if base != name else "bitcast"
        return Expression(VOID, f"$tat = and i32 $0, 28\n$tp = getelementptr i8, {SPACES[base]} {base}, i32 $tat\n"
                          f"$tq = {cast} {SPACES[base]} $tp to {pointer}\n"
                          f"store {pointer} $tq, ptr addrspace(5) {name}.cursor", [memory.index(operand)])
    lines = (f"$tp = load {pointer}, ptr addrspace(5) {name}.cursor\n"
             f"$tq = getelementptr inbounds i32, {pointer} $tp, i32 {rng.randrange(8)}\n")
    if action == "load":
        return Expression(I32, f"{lines}$r = load i32, {pointer} $tq")
    return Expression(VOID, f"{lines}store i32 $0, {pointer} $tq", [operand(I32)])


def record(memory: Memory, operand: Maker) -> Expression:
    """Sets one member of an aggregate variable, on a condition, and reads another."""
    members = (("0", I8), ("1, 0", I32), ("1, 1", I32), ("2", I64), ("3, 0", I1), ("3, 1", I16))
    (written, written_type), (read, kind) = memory.rng.choices(members, k=2)
    return Expression(kind, f"$told = load {RECORD}, ptr addrspace(5) %record\n"
                      f"$tset = insertvalue {RECORD} $told, {written_type} $0, {written}\n"
                      f"$tnew = select i1 $1, {RECORD} $tset, {RECORD} $told\n"
                      f"store {RECORD} $tnew, ptr addrspace(5) %record\n$r = extractvalue {RECORD} $tnew, {read}",
                      [operand(written_type), operand(I1)])


def copy(memory: Memory, operand: Maker) -> Expression:
    """memcpy, memmove or memset, of a constant or a variable length."""
    rng = memory.rng
    target, source = rng.choice(memory.bases), rng.choice(memory.bases + ["%in"])
    pointer, alignment = SPACES.get(source, SPACES["%own"]), rng.choice((1, 1, 2, 4, 16))
    name = rng.choice(("memset", "memmove", "memmove" if source == target else "memcpy"))
    lines = (f"$tto = and i32 $0, {31 & -alignment}\n$tfrom = and i32 $1, {31 & -alignment}\n$tsize = and i32 $2, 31\n"
             f"$tp = getelementptr i8, {SPACES[target]} {target}, i32 $tto\n"
             f"$tq = getelementptr i8, {pointer} {source}, i32 $tfrom\n$tbyte = trunc i32 $1 to i8\n")
    second = "i8 $tbyte" if name == "memset" else f"{pointer} align {alignment} $tq"
    return Expression(VOID, f"{lines}call void @llvm.{name}({SPACES[target]} align {alignment} $tp, {second}, "
                      "i32 $tsize, i1 false)", [memory.index(operand) for _ in range(3)])


def table(memory: Memory, operand: Maker) -> Expression:
    kind = memory.rng.choice((I8, I16, I32, I64))
    lines = memory.offset("ptr addrspace(4)", "@$p.table", OWN_BYTES - 32, kind.bits // 8)
    return Expression(kind, f"{lines}$r = load {kind}, ptr addrspace(4) $tp", [memory.index(operand)])


def dynamic_stack(memory: Memory, operand: Maker) -> Expression:
    alignment = memory.rng.choice((4, 16, 64))
    return Expression(I32, "$ttop = call ptr addrspace(5) @llvm.stacksave()\n$tlast = and i32 $0, 7\n"
                      f"$tcount = add i32 $tlast, 1\n$tp = alloca i32, i32 $tcount, align {alignment}, addrspace(5)\n"
                      "$tq = getelementptr i32, ptr addrspace(5) $tp, i32 $tlast\n"
                      "store volatile i32 %tid, ptr addrspace(5) $tp\nstore volatile i32 $1, ptr addrspace(5) $tq\n"
                      "$r = load volatile i32, ptr addrspace(5) $tp\n"
                      "call void @llvm.stackrestore(ptr addrspace(5) $ttop)", [operand(I32), operand(I32)])


def assembly(memory: Memory, operand: Maker) -> Expression:
    """An exclusive or, under each kind of constraint."""
    text, constraints = memory.rng.choice((
        ("v_xor_b32 ${0}, ${1}, ${2}", "=v,v,v"),
        ("v_xor_b32 ${0}, ${2}, ${0}", "=v,0,v"),
        ("v_mov_b32 ${0}, ${1}\\0Av_xor_b32 ${0}, ${0}, ${2}", "=&v,v,v"),
        ("v_xor_b32 v1, v3, ${2}", "={v1},{v3},v"),
        ("v_mov_b32 v2, ${1}\\0As_mov_b32 s3, 0\\0Av_xor_b32 ${0}, v2, ${2}", "=v,v,{v0},~{v2},~{s3}")))
    effects = memory.rng.choice(("", "sideeffect "))
    return Expression(I32, f'$r = call i32 asm {effects}"{text}", "{constraints}"(i32 $0, i32 $1) ;gpu\n'
                      ";host $r = xor i32 $0, $1", [operand(I32), operand(I32)])


def float_atomic(memory: Memory, operand: Maker) -> Expression:
    """On small whole numbers, for which the hardware's rounding and denormals do not matter."""
    kind = memory.rng.choice((FLOAT, FLOAT, DOUBLE))
    lines, pointer, operands = memory.own_address(kind.bits // 8, operand, atomic=True)
    name = memory.rng.choice(("fadd", "fadd", "fsub", "fmin", "fmax"))
    scope, order = memory.ordering()
    return Expression(I32, f"{lines}$tx = sitofp i16 $2 to {kind}\n$ty = sitofp i16 $3 to {kind}\n"
                      f"store {kind} $tx, {pointer} $tp\n"
                      f"$told = atomicrmw {name} {pointer} $tp, {kind} $ty {scope}{order}\n"
                      f"$r = fptosi {kind} $told to i32", [*operands, operand(I16), operand(I16)])


def transfer(memory: Memory, wave_size: int, operand: Maker) -> Expression:
    """A load straight to the lane's slot in LDS, which is then read."""
    row = 128 * memory.rng.randrange(2)
    lines = memory.offset("ptr addrspace(1)", "%in", 512, 4)
    return Expression(I32, f"{lines}$trow = getelementptr i32, ptr addrspace(3) @$p.staging, i32 {row}\n"
                      f"$twave = and i32 %tid, {-wave_size}\n"
                      "$tbase = getelementptr i32, ptr addrspace(3) $trow, i32 $twave\n"
                      "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) $tp, ptr addrspace(3) $tbase, "
                      "i32 4, i32 0, i32 0) ;gpu\n"
                      "$tmine = getelementptr i32, ptr addrspace(3) $trow, i32 %tid\n"
                      ";host $tvalue = load i32, ptr $tp\n;host store i32 $tvalue, ptr $tmine\n"
                      "$r = load i32, ptr addrspace(3) $tmine", [operand(I32)])


def scope_in_loop(memory: Memory, operand: Maker) -> Expression:
    """A loop declares an alias scope, and one round reads what another wrote. On the shared cells, whose addresses are
    uniform, all lanes of the launch write the same values."""
    rng = memory.rng
    form = rng.choice(("chain", "ring", "alternate", "shared" if memory.in_kernel else "chain"))
    base = "%out" if form == "shared" else rng.choice(memory.bases)
    pointer, scopes = SPACES.get(base, SPACES["%own"]), '!{!{!"$p$r", !{!"$p"}}}'
    read, written = {"chain": ("add i32 $tround, 0", "add i32 $tround, 1"),
                     "shared": ("add i32 $tround, 10", "add i32 $tround, 11"),
                     "ring": ("and i32 $tround, 1", "and i32 $tnext, 1"),
                     "alternate": ("add i32 2, 0", "add i32 2, 0")}[form]
    load = f"$tvalue = load i32, {pointer} $tfrom, !alias.scope {scopes}\n"
    stored = "$tnext" if form == "alternate" else "$tvalue" if form == "shared" else rng.choice(("$tvalue", "$tnext"))
    store = f"$tnew = add i32 {stored}, 3\nstore i32 $tnew, {pointer} $tto, !noalias {scopes}\n"
    body = f"{load}{store}br label $tlatch\n$llatch:\n$tseen = add i32 $tvalue, 0\n"
    if form == "alternate":
        body = ("$todd = trunc i32 $tround to i1\nbr i1 $todd, label $tstores, label $tloads\n"
                f"$lloads:\n{load}br label $tlatch\n$lstores:\n{store}br label $tlatch\n"
                "$llatch:\n$tseen = phi i32 [$tvalue, $tloads], [0, $tstores]\n")
    return Expression(I32, "$tlast = and i32 $0, 3\nbr label $tstart\n$lstart:\nbr label $ttop\n$ltop:\n"
                      "$tround = phi i32 [0, $tstart], [$tnext, $tlatch]\n$tsum = phi i32 [0, $tstart], [$r, $tlatch]\n"
                      f"$tnext = add nuw nsw i32 $tround, 1\n$tread = {read}\n$twritten = {written}\n"
                      f"$tfrom = getelementptr inbounds i32, {pointer} {base}, i32 $tread\n"
                      f"$tto = getelementptr inbounds i32, {pointer} {base}, i32 $twritten\n"
                      f"call void @llvm.experimental.noalias.scope.decl(metadata {scopes})\n{body}"
                      "$r = add i32 $tsum, $tseen\n$tmore = icmp ule i32 $tround, $tlast\n"
                      "br i1 $tmore, label $ttop, label $tend\n$lend:",
                      [rng.choice((operand(I32), Expression(I32, "%n")))])


BY_FEATURE: dict[str, Callable[[Memory, Maker], Expression]] = {
    "bursts": burst, "strides": stride, "cursors": cursor, "records": record, "copies": copy, "tables": table,
    "stack": dynamic_stack, "assembly": assembly, "far": far, "fast-math": fast_math, "bits": bit_intrinsic,
    "scopes": scope_in_loop, "flags": poison.unused_poison, "neighbours": poison.poison_neighbours,
    "freeze": poison.frozen, "guards": poison.guarded_accesses, "assumptions": poison.assumption,
    "specials": float_modes.special_floats, "rounding": float_modes.rounded,
}
