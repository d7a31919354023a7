"""Values that are poison in the lanes, or on the paths, that do not use them; `freeze`; and assumptions."""
import random

from .arithmetic import Maker
from .ir_types import I1, I8, I16, I32, I64, VOID, Type
from .memory import Memory
from .program import INPUT_BYTES, OWN_BYTES, SPACES, Expression

PROMISES = ("add nsw", "add nuw", "add nuw nsw", "sub nsw", "sub nuw", "mul nsw", "mul nuw", "shl nsw", "shl nuw",
            "lshr exact", "ashr exact", "udiv exact", "sdiv exact", "or disjoint")
INDEX_PROMISES = ("add nsw", "add nsw", "add nuw", "add nuw nsw", "sub nsw", "sub nuw", "or disjoint")


def _promise(promise: str, kind: Type, a: str, b: str, name: str) -> str:
    """Lines that make `{name}v` with the flags, `{name}w` without them, and `{name}ok`, which is true if they hold."""
    operation, *flags = promise.split()
    wide, test = kind.integer(2 * kind.bits), kind.like(I1)
    lines = [f"{name}v = {promise} {kind} {a}, {b}", f"{name}w = {operation} {kind} {a}, {b}"]
    for flag in flags:
        it = name + flag
        undo = {"shl nsw": "ashr", "shl nuw": "lshr", "lshr exact": "shl", "ashr exact": "shl", "udiv exact": "mul",
                "sdiv exact": "mul", "or disjoint": "sub"}.get(f"{operation} {flag}")
        if undo:
            lines += [f"{it}back = {undo} {kind} {name}w, {b}", f"{it} = icmp eq {kind} {it}back, {a}"]
        else:
            extension = "sext" if flag == "nsw" else "zext"
            lines += [f"{it}{i} = {extension} {kind} {each} to {wide}" for i, each in enumerate((a, b, f"{name}w"))]
            lines += [f"{it}exact = {operation} {wide} {it}0, {it}1", f"{it} = icmp eq {wide} {it}exact, {it}2"]
    return "\n".join([*lines, f"{name}ok = and {test} {name}{flags[0]}, {name}{flags[-1]}\n"])


def _arithmetic(rng: random.Random, kind: Type) -> str:
    """On `$0` and `$1`, often with some of their bits known, which flags turn into known bits of the result."""
    promise = rng.choice(PROMISES)
    masks = (-1, -1, (1 << kind.bits - 1) - 1, (1 << kind.bits - 1) - 1, (1 << kind.bits // 2 + 1) - 1, -2)
    lines = "".join(f"$t{name} = and {kind} ${i}, {kind.splat(rng.choice(masks))}\n" for i, name in enumerate("ab"))
    if "sh" in promise or "div" in promise:
        second = kind.splat(rng.randint(1, 3) + ("div" in promise))
    else:
        second = "$tb" if rng.random() < 0.6 else kind.random_constant(rng)
    return lines + _promise(promise, kind, "$ta", second, "$t")


def _cast(rng: random.Random, kind: Type) -> str:
    """Through a narrower type, and back."""
    narrow = kind.integer(kind.bits // 2)
    cut, extension = rng.choice((("trunc nuw", "zext"), ("trunc nsw", "sext"), ("trunc", "zext nneg")))
    return (f"$ta = ashr {kind} $0, {kind.splat(kind.bits // 2 - 1)}\n"
            f"$tn = {cut} {kind} $ta to {narrow}\n$tv = {extension} {narrow} $tn to {kind}\n"
            f"$tm = trunc {kind} $ta to {narrow}\n$tw = {extension.split()[0]} {narrow} $tm to {kind}\n" +
            (f"$tok = icmp sge {narrow} $tm, zeroinitializer\n" if cut == "trunc" else
             f"$tok = icmp eq {kind} $tw, $ta\n"))


def _ranged_load(rng: random.Random, kind: Type) -> str:
    limit = rng.choice((1 << kind.bits - 1, 1 << kind.bits - 2, 3 << kind.bits - 3))
    return (f"$tat = and {kind} $0, 120\n$tp = getelementptr i8, ptr addrspace(1) %in, {kind} $tat\n"
            f"$tv = load {kind}, ptr addrspace(1) $tp, !range !{{{kind} 0, {kind} {limit}}}\n"
            f"$tw = load {kind}, ptr addrspace(1) $tp\n$tok = icmp ult {kind} $tw, {limit}\n")


def _source(rng: random.Random, kind: Type) -> str:
    """Lines that make `$tv`, `$tw` and `$tok`, as `_promise` does."""
    makers = [_arithmetic] * 5 + [_cast] + [_ranged_load] * (not kind.length)
    return rng.choice(makers)(rng, kind)


def _uses(rng: random.Random, kind: Type, value: str, name: str) -> str:
    """Lines that make `name` from a value, with operations that pass poison on and are never undefined."""
    lines = ""
    for step in range(rng.randint(0, 2)):
        made, other = f"{name}{step}", rng.choice(("$1", kind.random_constant(rng), "zeroinitializer"))
        operation = rng.choice("add sub xor and mul smax smin umin lshr ashr slt ult".split())
        if operation in ("slt", "ult"):
            lines += (f"{made}c = icmp {operation} {kind} {value}, {other}\n"
                      f"{made} = sext {kind.like(I1)} {made}c to {kind}\n")
        elif operation[1:] in ("max", "min"):
            lines += f"{made} = call {kind} @llvm.{operation}({kind} {value}, {kind} {other})\n"
        else:
            other = kind.splat(rng.randrange(kind.bits)) if operation.endswith("shr") else other
            lines += f"{made} = {operation} {kind} {value}, {other}\n"
        value = made
    return f"{lines}{name} = bitcast {kind} {value} to {kind}\n"


def _guarded(test: str, body: str, name: str, kind: Type = VOID, value: str = "", otherwise: str = "") -> str:
    """Runs `body` if `test` holds. With a type, `$t{name}` is then `value`, and else `otherwise`."""
    lines = (f"br label $t{name}.test\n$l{name}.test:\nbr i1 {test}, label $t{name}.then, label $t{name}.end\n"
             f"$l{name}.then:\n{body}\nbr label $t{name}.end\n$l{name}.end:\n")
    if kind == VOID:
        return lines
    return f"{lines}$t{name} = phi {kind} [{value}, $t{name}.then], [{otherwise}, $t{name}.test]\n"


def unused_poison(memory: Memory, operand: Maker) -> Expression:
    """A select or a branch keeps the result from where a flag is broken."""
    rng = memory.rng
    kind = rng.choice((I8, I16, I32, I32, I32, I64))
    lines, uses = _source(rng, kind), _uses(rng, kind, "$tv", "$tu")
    other = rng.choice(("$1", "$tother"))
    lines += _uses(rng, kind, "$tw", "$tother")
    form = rng.choice(("select", "early", "late", "and"))
    if form == "select":
        lines += f"{uses}$r = select i1 $tok, {kind} $tu, {kind} {other}"
    elif form == "and":
        lines += (f"{uses}$tless = icmp slt {kind} $tu, $1\n$tboth = select i1 $tok, i1 $tless, i1 false\n"
                  f"$r = select i1 $tboth, {kind} $0, {kind} {other}")
    else:
        before, inside = (uses, "") if form == "early" else ("", uses)
        lines += before + _guarded("$tok", inside, "got", kind, "$tu", other) + f"$r = add {kind} $tgot, 1"
    return Expression(kind, lines, [operand(kind), operand(kind)])


def poison_neighbours(memory: Memory, operand: Maker) -> Expression:
    """Some elements of a vector are poison, and share a dword with others that are used."""
    rng = memory.rng
    kind = rng.choice((Type(8, "", 4), Type(16, "", 2), Type(16, "", 2), Type(16, "", 4), Type(32, "", 2)))
    element, test, at = kind.element, kind.like(I1), rng.randrange(kind.length)
    form = rng.choice(("select", "extract", "build", "slot"))
    if form == "build":
        lines = (_source(rng, element) + f"$tmixed = insertelement {kind} $2, {element} $tv, i32 {at}\n"
                 f"$tsum = {rng.choice(('add', 'xor', 'mul'))} {kind} $tmixed, $3\n"
                 f"$r = extractelement {kind} $tsum, i32 {(at + 1) % kind.length}")
        return Expression(element, lines, [operand(element), operand(element), operand(kind), operand(kind)])
    lines = _source(rng, kind) + _uses(rng, kind, "$tv", "$tu")
    operands = [operand(kind), operand(kind)]
    if form == "select":
        return Expression(kind, f"{lines}$r = select {test} $tok, {kind} $tu, {kind} $1", operands)
    if form == "slot":
        lines += (f"store {kind} $tu, ptr addrspace(5) %spare\n"
                  f"$tq = getelementptr {element}, ptr addrspace(5) %spare, i32 {at}\n"
                  f"$tone = load {element}, ptr addrspace(5) $tq\n")
    else:
        lines += f"$tone = extractelement {kind} $tu, i32 {at}\n"
    return Expression(element, f"{lines}$tgood = extractelement {test} $tok, i32 {at}\n"
                      f"$r = select i1 $tgood, {element} $tone, {element} 7", operands)


def frozen(memory: Memory, operand: Maker) -> Expression:
    """Frozen poison is any number, so only what holds of every number is looked at. `%zero` hides that it does."""
    rng = memory.rng
    kind = rng.choice((I16, I32, I32, I32, I64))
    lines = _source(rng, kind) + _uses(rng, kind, "$tv", "$tu")
    source, known = rng.choice((("$tu", "$tok"),) * 6 + (("poison", "false"), ("undef", "false")))
    lines += (f"$tf = freeze {kind} {source}\n"
              f"$tz = {'trunc' if kind == I16 else 'sext' if kind == I64 else 'bitcast'} i32 %zero to {kind}\n")
    form = rng.choice(("clamp", "mask", "twice"))
    if form == "clamp":
        lines += (f"$tlow = call {kind} @llvm.smax({kind} $tf, {kind} 0)\n"
                  f"$tsmall = call {kind} @llvm.smin({kind} $tlow, {kind} 15)\n")
    elif form == "mask":
        lines += f"$ttop = lshr {kind} $tf, {kind.bits - 5}\n$tsmall = and {kind} $ttop, 15\n"
    else:
        lines += (f"$tsign = ashr {kind} $tf, {kind.bits - 1}\n$thid = xor {kind} $tf, $tz\n"
                  f"$tagain = ashr {kind} $thid, {kind.bits - 1}\n$tdiff = xor {kind} $tsign, $tagain\n"
                  f"$tsmall = or {kind} $tdiff, 3\n")
    lines += (f"$tseen = sub {kind} $tsmall, $tz\n$tfits = icmp ult {kind} $tseen, 16\n"
              f"$tverdict = zext i1 $tfits to {kind}\n$r = select i1 {known}, {kind} $tf, {kind} $tverdict")
    return Expression(kind, lines, [operand(kind), operand(kind)])


def guarded_accesses(memory: Memory, operand: Maker) -> Expression:
    """Neighbours of an index near an end of its object. Each runs only where it is inside, and its flags hold."""
    rng = memory.rng
    base = rng.choice(memory.bases * 2 + ["%in"])
    pointer, count = SPACES.get(base, SPACES["%own"]), (INPUT_BYTES if base == "%in" else OWN_BYTES) // 4
    stores = 0 if base == "%in" else rng.choice((0, 0, 0.4))
    cast = "ptr" if rng.random() < 0.35 else pointer
    lines = f"$tbase = {'bitcast' if cast == pointer else 'addrspacecast'} {pointer} {base} to {cast}\n"
    # With a bias, flags break at the object's start too.
    bias, edge = rng.choice((0, 0, 0, 1 << 31, 4)), rng.choice((0, 0, count))
    lines += (f"$tnear = and i32 $0, 7\n$tround = mul i32 $i, {rng.choice((0, 1, 2, -1))}\n"
              f"$tmoved = add i32 $tnear, $tround\n$tx = add i32 $tmoved, {(edge - 4 + bias) % (1 << 32)}\n")
    promise, total = rng.choice(INDEX_PROMISES), "$1"
    widening, flags = rng.choice(("bitcast", "sext", "zext", "zext nneg")), rng.choice(("", "inbounds", "inbounds nuw"))
    index, is_hoisted = I32 if widening == "bitcast" else I64, rng.random() < 0.6
    for i, step in enumerate(rng.sample(range(-3, 5), rng.randint(2, 4))):
        name, distance = f"$tk{i}", bias - step if promise.startswith("sub") else step - bias
        lines += _promise(promise, I32, "$tx", I32.splat(distance), name)
        lines += f"{name}in = icmp ult i32 {name}w, {count}\n{name}runs = and i1 {name}in, {name}ok\n"
        address = (f"{name}i = {widening} i32 {name}v to {index}\n"
                   f"{name}p = getelementptr {flags} i32, {cast} $tbase, {index} {name}i\n")
        lines, address = (lines + address, "") if is_hoisted else (lines, address)
        if rng.random() < stores:
            lines += _guarded(f"{name}runs", f"{address}store i32 {total}, {cast} {name}p", f"g{i}")
        else:
            lines += _guarded(f"{name}runs", f"{address}{name}got = load i32, {cast} {name}p", f"g{i}", I32,
                              f"{name}got", str(i))
            lines += f"{name}scaled = mul i32 {total}, 3\n{name}sum = add i32 {name}scaled, $tg{i}\n"
            total = f"{name}sum"
    return Expression(I32, f"{lines}$r = add i32 {total}, 1", [operand(I32), operand(I32)])


def assumption(memory: Memory, operand: Maker) -> Expression:
    """It holds on one path, and the value is also used on the other."""
    rng = memory.rng
    value = rng.choice(("$0", "$0", "%n", "%tid"))
    test = rng.choice(("ult i32 {}, 16", "ult i32 {}, 32", "sgt i32 {}, -1", "eq i32 {}, 3", "uge i32 {}, 65536"))
    inside = (f"$tagain = icmp {test.format(value)}\ncall void @llvm.assume(i1 $tagain)\n" +
              _uses(rng, I32, value, "$tu"))
    return Expression(I32, f"$tholds = icmp {test.format(value)}\n$thigh = lshr i32 {value}, 4\n" +
                      _guarded("$tholds", inside, "got", I32, "$tu", "0") + "$r = add i32 $tgot, $thigh",
                      [operand(I32), operand(I32)])


def assumption_after_exit(rng: random.Random) -> Expression:
    """A call ends the launch unless the assumption holds. The whole workgroup must come here."""
    test = rng.choice(("ult i32 %n, 16", "ult i32 %n, 2147483648", "sgt i32 %n, -1"))
    leave = ("define internal void @$p.leave(i1 %stays) noinline {\nbr i1 %stays, label %back, label %end\n"
             "end:\ncall void @llvm.amdgcn.endpgm()\nunreachable\nback:\nret void\n}")
    return Expression(VOID, "$thigh = lshr i32 %n, 4\nstore i32 $thigh, ptr addrspace(1) %own\n"
                      f"$tholds = icmp {test}\ncall void @$p.leave(i1 $tholds)\ncall void @llvm.assume(i1 $tholds)",
                      definition=leave)
