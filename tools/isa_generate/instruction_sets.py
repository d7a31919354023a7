"""The columns of encodings.txt. Each is named after one chip that has exactly its instructions."""

GENERATIONS = {"gfx900": 9, "gfx9-generic": 9, "gfx906": 9, "gfx908": 9, "gfx90a": 9, "gfx942": 9, "gfx9-4-generic": 9,
               "gfx950": 9, "gfx1010": 10, "gfx1011": 10, "gfx1030": 10, "gfx1100": 11, "gfx1150": 11, "gfx1201": 12,
               "gfx1250": 12}
UNIFIED_AGPRS = ("gfx90a", "gfx942", "gfx9-4-generic", "gfx950")
