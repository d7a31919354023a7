"""Kernels that call one image intrinsic in each lane, with launches that expect the host's results."""

import json
from dataclasses import dataclass, field

import numpy as np
from texture_reference import AXES, Texture

LANES = 64
TYPES = {"float32": "float", "float16": "half", "int32": "i32", "int16": "i16", "int64": "i64"}
SIZES = {"1d": [16], "2d": [16, 8], "3d": [8, 4, 8], "cube": [8, 8, 12], "1darray": [16, 3], "2darray": [8, 16, 3]}
FLOATS = "32_32_32_32_float"
IMAGE = "<8 x i32> %image"
SAMPLER = "<4 x i32> %sampler, i1 false"
KERNEL = """
define amdgpu_kernel void @{name}(ptr addrspace(4) %images, ptr addrspace(4) %samplers, ptr addrspace(1) %in,
                                  ptr addrspace(1) %out) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %image = load <8 x i32>, ptr addrspace(4) %images
  %sampler = load <4 x i32>, ptr addrspace(4) %samplers
  {loads}
  {body}
  %to = getelementptr [{bytes} x i8], ptr addrspace(1) %out, i32 %lane
  store {type} %r, ptr addrspace(1) %to, align 2
  ret void
}}
"""


@dataclass
class Case:
    """`body` goes from %a0, %a1 and so on, which are the lane's `inputs`, to %r."""

    name: str
    image: dict
    inputs: list
    body: str
    results: np.ndarray
    sampler: dict = field(default_factory=dict)
    tolerance: float = 0

    def kernel(self):
        loads = [f"%p{i} = getelementptr [16 x i64], ptr addrspace(1) %in, i32 %lane, i32 {i}\n"
                 f"  %a{i} = load {type_of(column)}, ptr addrspace(1) %p{i}" for i, column in enumerate(self.inputs)]
        return KERNEL.format(name=self.name, loads="\n  ".join(loads), body=self.body, type=type_of(self.results),
                             bytes=self.results[0].nbytes)

    def write_launch(self, folder):
        def saved(entry, key=""):
            if isinstance(entry, np.ndarray):
                np.save(folder / f"{self.name}{key}.npy", entry)
                return f"{self.name}{key}.npy"
            if isinstance(entry, list):
                return [saved(item, f"{key}.{index}") for index, item in enumerate(entry)]
            if isinstance(entry, dict):
                return {name: saved(item, f"{key}.{name}") for name, item in entry.items()}
            return entry

        table = np.zeros((LANES, 16), np.uint64)
        for index, column in enumerate(self.inputs):
            table[:, index] = column.view(f"u{column.itemsize}")
        output = {"buffer": np.full_like(self.results, 77), "expect": self.results, "atol": self.tolerance}
        arguments = saved([self.image, {"sampler": self.sampler}, {"buffer": table}, output])
        launch = {"kernel": self.name, "groups": [1], "group_size": [LANES], "args": arguments}
        (folder / f"{self.name}.json").write_text(json.dumps(launch))


def type_of(column):
    element = TYPES[column.dtype.name]
    return element if column.ndim == 1 else f"<{column.shape[1]} x {element}>"


def operands(inputs, first=0):
    return ", ".join(f"{type_of(column)} %a{first + i}" for i, column in enumerate(inputs))


def call(result, name, *arguments, status=0):
    return f"call {result} @llvm.amdgcn.image.{name}({', '.join(arguments)}, i32 {status}, i32 0)"


def entry_of(texture):
    return {"image": texture.texels(), "format": FLOATS, "dim": texture.dim, "size": texture.size,
            "levels": len(texture.levels)}


def places(texture, random, level):
    """Coordinates, of which some are just outside; and the index of each texel that is inside."""
    extents = np.array([texture.extents(min(one, len(texture.levels) - 1)) for one in level])
    at = random.integers(0, extents + (random.random((LANES, 3)) < 0.1))
    columns = [0, 2] if texture.dim == "1darray" else list(range(len(texture.size)))
    at[:, [axis for axis in range(3) if axis not in columns]] = 0
    inside = (at < extents).all(axis=1) & (level < len(texture.levels))
    return list(at.T[columns]), [tuple(one[::-1]) if ok else None for one, ok in zip(at, inside)]


def load(dim, random, mip=False, address=np.int32, data=np.float32, dmask=15):
    texture = Texture(dim, SIZES[dim], 3, random)
    level = random.integers(0, 4 if mip else 1, LANES)
    coordinates, texels = places(texture, random, level)
    inputs = [column.astype(address) for column in coordinates + [level] * mip]
    results = np.array([texture.levels[one][at] if at else np.zeros(4) for one, at in zip(level, texels)], data)
    results = results[:, [channel for channel in range(4) if dmask >> channel & 1]]
    name = f"load{'.mip' * mip}.{dim}"
    return Case(f"{name}.{inputs[0].dtype}.{results.dtype}.{dmask}", entry_of(texture), inputs,
                "%r = " + call(type_of(results), name, f"i32 {dmask}", operands(inputs), IMAGE), results)


def partly_used(random, data, used, status):
    """Only some channels are read, so the instruction can be narrowed."""
    case = load("2d", random, data=data)
    whole, element = type_of(case.results), TYPES[case.results.dtype.name]
    lines = ["%all = " + call(whole, "load.2d", "i32 15", operands(case.inputs), IMAGE)]
    results = case.results[:, used]
    if status:
        lines = ["%both = " + call(f"{{{whole}, i32}}", "load.2d", "i32 15", operands(case.inputs), IMAGE, status=1),
                 f"%v = extractvalue {{{whole}, i32}} %both, 0", f"%s = extractvalue {{{whole}, i32}} %both, 1",
                 "%ok = icmp eq i32 %s, 0", f"%all = select i1 %ok, {whole} %v, {whole} splat ({element} 9.0)"]
    lines.append(f"%r = shufflevector {whole} %all, {whole} poison, <2 x i32> <i32 {used[0]}, i32 {used[1]}>")
    return Case(f"used.{element}.{used[0]}{used[1]}.{status}", case.image, case.inputs, "\n  ".join(lines), results)


def store(dim, random, data=np.float32):
    texture = Texture(dim, SIZES[dim], 2, random)
    image = entry_of(texture)
    level = random.integers(0, 2, LANES)
    coordinates, texels = places(texture, random, level)
    # Lanes that meet store the same.
    values = (sum(coordinates) + level).astype(data)
    for one, at, value in zip(level, texels, values):
        if at:
            texture.levels[one][at] = [value, 1, 2, 3]
    inputs = [column.astype(np.int32) for column in [*coordinates, level]]
    element = type_of(values)
    vector, last = f"<4 x {element}>", len(inputs)
    body = (f"%v = insertelement {vector} <{', '.join(f'{element} {n}.0' for n in range(4))}>, {element} %a{last}, "
            "i32 0\n  " + call("void", f"store.mip.{dim}", f"{vector} %v", "i32 15", operands(inputs), IMAGE) +
            "\n  %r = add i32 %lane, 0")
    return Case(f"store.{dim}.{element}", image | {"expect": texture.texels()}, [*inputs, values], body,
                np.arange(LANES, dtype=np.int32))


def multisampled(random):
    texels = random.random((2, 3, 5, 4, 4), np.float32)
    inputs = [random.integers(0, extent, LANES, np.int32) for extent in (5, 3, 2, 4)]
    image = {"image": texels, "format": FLOATS, "dim": "2darraymsaa", "size": [5, 3, 2], "samples": 4}
    return Case("load.msaa", image, inputs, "%r = " + call("<4 x float>", "load.2darraymsaa", "i32 15",
                                                           operands(inputs), IMAGE),
                texels[inputs[2], inputs[1], inputs[0], inputs[3]])


def formats(random):
    """A load of each format, and a store of what was loaded, mirrored."""
    codes = random.integers(0, 256, (LANES, 4), np.uint8)
    signed, shorts = np.maximum(codes.view(np.int8), -127), codes.view(np.uint16)[:, 0].copy()
    halves, words, ones = (codes[:, :2] / 8).astype(np.float16), codes.view(np.uint32)[:, 0], np.ones(LANES)
    linear = np.where(codes <= 10, codes / 255 / 12.92, ((codes / 255 + 0.055) / 1.055) ** 2.4)
    for name, texels, values, more in [
        ("8_8_8_8_unorm", codes, codes[:, [2, 1, 0, 3]] / 255, {"swizzle": "zyxw"}),
        ("8_8_8_8_snorm", signed, signed / 127, {}),
        ("8_8_8_8_srgb", codes, np.column_stack([linear[:, :3], codes[:, 3] / 255]), {}),
        ("16_16_float", halves, np.column_stack([halves, 0 * ones, ones]), {}),
        ("5_6_5_unorm", shorts, np.column_stack([shorts % 32 / 31, (shorts >> 5) % 64 / 63, (shorts >> 11) / 31, ones]),
         {}),
        ("2_10_10_10_unorm", words, np.column_stack([(words >> 10 * i) % 1024 / (1023 if i < 3 else 3)
                                                     for i in range(4)]), {}),
    ]:
        image = {"image": np.concatenate([texels, 0 * texels]), "expect": np.concatenate([texels, texels[::-1]]),
                 "format": name, "size": [LANES, 2], **more}
        body = ("%r = " + call("<4 x float>", "load.2d", "i32 15, i32 %lane, i32 0", IMAGE) +
                "\n  %x = sub i32 63, %lane\n  "
                + call("void", "store.2d", "<4 x float> %r, i32 15, i32 %x, i32 1", IMAGE))
        yield Case(f"format.{name}", image, [], body, values.astype(np.float32), tolerance=1e-7)


def atomics(random):
    for name, dtype, change in [("add", np.int32, np.add), ("smin", np.int32, np.minimum),
                                ("xor", np.int64, np.bitwise_xor),
                                ("cmpswap", np.int32, None), ("cmpswap", np.int64, None)]:
        old, data, compared = random.integers(-2, 2, (3, LANES)).astype(dtype)
        inputs = [data] if change else [data, compared]
        new = change(old, data) if change else np.where(old == compared, data, old)
        image = {"image": old, "expect": new, "format": "32_uint" if dtype is np.int32 else "32_32_uint",
                 "size": [LANES]}
        yield Case(f"atomic.{name}.{old.dtype}", image, inputs,
                   "%r = " + call(type_of(old), f"atomic.{name}.1d", operands(inputs), "i32 %lane", IMAGE), old)


def sizes(random):
    texture, level = Texture("3d", [8, 4, 16], 4, random), random.integers(0, 4, LANES, np.int32)
    body = ("%f = " + call("<4 x float>", "getresinfo.3d", "i32 15, i32 %a0", IMAGE) +
            "\n  %r = bitcast <4 x float> %f to <4 x i32>")
    return Case("sizes", entry_of(texture), [level], body, np.int32([[*texture.extents(one), 4] for one in level]))


def divergent_descriptors(random, load):
    """A plain load is made again in the loop. A volatile one leaves the descriptor in vector registers."""
    textures = [Texture("1d", [LANES], 1, random) for _ in range(3)]
    table = {"buffer": np.zeros(96, np.uint8),
             "descriptors": [{"at": 32 * index, **entry_of(texture)} for index, texture in enumerate(textures)]}
    choice = random.integers(0, 3, LANES, np.int32)
    body = ("%own = getelementptr <8 x i32>, ptr addrspace(4) %images, i32 %a0\n"
            f"  %chosen = {load} <8 x i32>, ptr addrspace(4) %own\n"
            "  %r = " + call("<4 x float>", "load.1d", "i32 15, i32 %lane, <8 x i32> %chosen"))
    return Case(f"divergent.{load.split()[-1]}", table, [choice], body,
                np.array([textures[one].levels[0][0, 0, lane] for lane, one in enumerate(choice)]))


def buffer_with_status(random):
    texels = random.integers(0, 256, (LANES, 4), np.uint8)
    both = "{<4 x float>, i32}"
    body = ("%d = load <4 x i32>, ptr addrspace(4) %images\n"
            f"  %both = call {both} @llvm.amdgcn.struct.buffer.load.format(<4 x i32> %d, i32 %lane, i32 0, i32 0, "
            "i32 0)\n"
            f"  %v = extractvalue {both} %both, 0\n  %s = extractvalue {both} %both, 1\n  %ok = icmp eq i32 %s, 0\n"
            "  %r = select i1 %ok, <4 x float> %v, <4 x float> zeroinitializer")
    return Case("buffer", {"image": texels, "format": "8_8_8_8_uscaled", "dim": "buffer", "size": [LANES]}, [], body,
                texels.astype(np.float32))


def sampled(name, dim, random, address=np.float32, gradient=np.float32, data=np.float32):
    """Positions are exact in every format. Only a level of detail from gradients is rounded."""
    operation, *parts = name.split(".")
    texture, axes = Texture(dim, SIZES[dim], 1 if operation == "gather4" else 4, random), AXES[dim]
    choices = {"address": ["repeat", "mirror", "clamp", "mirror_clamp", "border"], "filter": ["point", "linear"],
               "min_filter": ["point", "linear"], "mip_filter": ["point", "linear"], "compare": ["lt", "ge", "ne"],
               "border": ["transparent", "black", "white"]}
    sampler = {key: str(random.choice(words)) for key, words in choices.items()}

    def steps(count):
        """Along one axis each, and a power of two long."""
        return np.eye(axes)[random.integers(0, axes, count)] * 2.0 ** random.integers(-6, -1, (count, 1))

    across, down = steps(LANES), steps(LANES)
    position = random.integers(*((1, 32) if dim == "cube" else (-90, 150)), (LANES, axes)) / 64
    if not {"d", "l", "lz"} & set(parts):
        across, down, position = (np.repeat(one[::4], 4, axis=0) for one in (across, down, position))
        position = position + across * (np.arange(LANES)[:, None] % 2) + down * (np.arange(LANES)[:, None] // 2 % 2)
    offset = random.integers(-8, 8, (LANES, 3)) * ("o" in parts)
    bias, reference, level = (random.integers(-6, 14, LANES) / 4 for _ in range(3))
    layer = random.integers(0, SIZES[dim][-1] if len(SIZES[dim]) > axes else 1, LANES)
    lod = np.array([texture.lod(*pair) for pair in zip(across, down)]) + bias * ("b" in parts)
    lod = level if "l" in parts else 0 * lod if "lz" in parts else np.maximum(lod, level) if "cl" in parts else lod
    slices = [layer // 6 * 8 + layer % 6 if dim == "cube" else layer + 0.25] * (len(SIZES[dim]) > axes)
    inputs = [(offset % 64 @ [1, 1 << 8, 1 << 16]).astype(np.int32)] * ("o" in parts)
    inputs += [bias.astype(address)] * ("b" in parts) + [reference.astype(np.float32)] * ("c" in parts)
    inputs += [column.astype(gradient) for column in [*across.T, *down.T] * ("d" in parts)]
    inputs += [column.astype(address) for column in [*(position + (dim == "cube")).T, *slices,
                                                     *[level] * bool({"l", "cl"} & set(parts))]]
    references = reference if "c" in parts else [None] * LANES
    if operation == "getlod":
        dmask, results = 3, np.column_stack([np.clip(lod, 0, 3), lod])
    elif operation == "gather4":
        dmask = 1 if "c" in parts else 4
        results = [texture.gather(sampler, *lane, dmask // 2) for lane in zip(position, layer, offset, references)]
    else:
        dmask, results = 15, [texture.sample(sampler, *lane) for lane in zip(position, layer, lod, offset, references)]
    results = np.array(results, data)
    body = "%r = " + call(type_of(results), f"{name}.{dim}", f"i32 {dmask}", operands(inputs), IMAGE, SAMPLER)
    widths = "".join(str(np.dtype(one).itemsize) for one in (address, gradient, data))
    return Case(f"{name}.{dim}.{widths}", entry_of(texture), inputs, body, results, sampler)


def cases(chip):
    random, half = np.random.default_rng(1), np.float16
    for dim in SIZES:
        yield from (load(dim, random), load(dim, random, mip=True, address=np.int16), store(dim, random))
    yield from (load("2d", random, dmask=13), load("3d", random, data=half), load("1d", random, data=half, dmask=7))
    yield from (store("2d", random, half), multisampled(random), sizes(random))
    yield from (divergent_descriptors(random, kind) for kind in ("load", "load volatile"))
    yield from (*formats(random), *atomics(random), sampled("sample", "2d", random))
    for status in [False] if chip == "gfx90a" else [False, True]:
        yield from (partly_used(random, data, used, status) for data in (np.float32, half) for used in ([3, 1], [2, 3]))
    if chip == "gfx90a":
        return
    yield from (buffer_with_status(random), sampled("getlod", "2d", random), sampled("sample", "2d", random, data=half))
    for index, variant in enumerate("- cl d d.cl l b b.cl lz c c.cl c.d c.l c.b.cl c.lz o d.o l.o b.o lz.o c.lz.o "
                                    "c.d.cl.o c.b.cl.o".split()):
        name = f"sample.{variant}".removesuffix(".-")
        for dim in list(SIZES)[index % 2::2] if "d" not in variant else SIZES:
            if dim != "cube" or "o" not in variant:
                yield sampled(name, dim, random, *[half, half] * (index % 3 == 0))
    for name in ("gather4", "gather4.lz", "gather4.c.lz", "gather4.lz.o", "gather4.c.b.cl"):
        yield from (sampled(name, "2d", random), sampled(name, "2darray", random, half, data=half))
    for dim in () if chip.startswith("gfx9") else ("1d", "2d", "3d"):
        yield from (sampled("sample.d", dim, random, gradient=half), sampled("sample.c.d.o", dim, random, half))
