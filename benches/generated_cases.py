"""The textures that check_generated_code.py tries."""

from typing import NamedTuple

AS_INTEGER, NORMALIZED, SRGB, SEAMLESS = 1, 2, 16, 64
WRAP, CLAMP, MIRROR, BORDER = range(4)
PLAIN_FORMATS = {"u1": 1, "u2": 2, "u4": 3, "i1": 8, "i2": 9, "i4": 10, "f2": 16, "f4": 32}


class Packed(NamedTuple):
    dxgi: int
    driver: int
    channels: int
    unit_bytes: int
    side: int = 4


PACKED = {
    "bc1": Packed(71, 0x91, 4, 8),
    "bc2": Packed(74, 0x93, 4, 16),
    "bc3": Packed(77, 0x95, 4, 16),
    "bc4": Packed(80, 0x97, 1, 8),
    "bc4s": Packed(81, 0x98, 1, 8),
    "bc5": Packed(83, 0x99, 2, 16),
    "bc5s": Packed(84, 0x9A, 2, 16),
    "bc6h": Packed(95, 0x9B, 3, 16),
    "bc6hs": Packed(96, 0x9C, 3, 16),
    "bc7": Packed(98, 0x9D, 4, 16),
    "bc7srgb": Packed(99, 0x9E, 4, 16),
    "rgb10a2": Packed(24, 0x50, 4, 4, 1),
}


class Program(NamedTuple):
    dtype: str
    shape: tuple[int, int, int, int]  # z, y, x, channel; for a packed format, the last is the number of levels
    at: str  # and the fetch's other arguments
    options: str = ""
    any_bits: bool = False


MIPS = "--make-mips --mip-filter linear --normalized"
PROGRAMS = [
    Program("f4", (2, 4, 5, 1), "2.3,1.75,0.9"),
    Program("f4", (3, 4, 5, 3), "0.03,0.9,1.1", "--normalized --address wrap,mirror,border --border 1,-2,0.5,7"),
    Program("f4", (8, 8, 8, 2), "nan,inf,1e-40", "--filter point", any_bits=True),
    Program("f4", (200, 150, 100, 1), "99.7,0.2,120.4", "--address border --border nan"),
    Program("f2", (3, 3, 3, 2), "1.2,1.7,0.6"),
    Program("f2", (40, 50, 60, 4), "0.5,-0.3,0.77", "--normalized --address mirror --filter point", any_bits=True),
    Program("u1", (1, 4, 4, 1), "1.25,0.5,0.5", "--normalized --address wrap --filter point"),
    Program("u1", (32, 32, 32, 4), "3.3,31.9,7.1", "--address border --border 0.5"),
    Program("i1", (2, 3, 4, 2), "1.9,1.1,0.7"),
    Program("i1", (2, 3, 4, 1), "3.5,2.5,1.5", "--filter point --address wrap"),
    Program("u2", (2400, 2, 3, 1), "0.4,0.6,0.7001", "--normalized"),
    Program("i2", (4, 4, 4, 4), "1,2,3", "--filter point --read normalized-float"),
    Program("u4", (20, 20, 20, 2), "-1,3,3", "--filter point --address border --border 7"),
    Program("i4", (2, 2, 40, 4), "33.5,1,1", "--filter point"),
    Program("u4", (2, 2, 2, 1), "1,0,1", "--filter point"),
    Program("f8", (3, 3, 3, 1), "1.1,1.2,1.3", "--format f16 --channels 2"),
    Program("f4", (1, 1, 9, 1), "3.3", "--address clamp,border,clamp --border 5"),
    Program("u1", (1, 1, 3000, 4), "0.31 --lod 2.6", MIPS),
    Program("f2", (1, 1, 64, 2), "0.4 --dx 0.07 --dy 0.01", MIPS),
    Program("f4", (1, 1, 20, 2), "7", "--storage linear"),
    Program("i2", (1, 1, 5000, 1), "5000", "--storage linear"),
    Program("u1", (1, 5, 7, 4), "2.2,3.9", "--address border --border 0.25"),
    Program("f4", (1, 90, 70, 1), "0.99,0.2", "--storage pitched --normalized --address wrap"),
    Program("f4", (1, 60, 24, 1), "20.2,31.7", "--storage pitched --pitch 32"),
    Program("u2", (1, 6, 5, 2), "2.1,3.3 --gather 1", "--gather-flag --filter point"),
    Program("f4", (1, 50, 60, 4), "59.9,0.1 --gather 3"),
    Program("f4", (1, 8, 8, 1), "0.3,0.6 --lod 1.4", MIPS + " --lod-bias 0.25 --lod-range 0.5,2"),
    Program("f4", (1, 8, 8, 1), "0.3,0.6 --lod 2", MIPS + " --lod-range 0,0"),
    Program("i1", (1, 100, 75, 2), "0.7,0.2 --dx 0.05,0.01 --dy -0.02,0.04", MIPS),
    Program("f4", (9, 12, 16, 1), "0.3,0.6,0.4 --lod 0.7", MIPS),
    Program("f4", (9, 12, 16, 2), "0.3,0.6,0.4 --dx 0.2,0,0.1 --dy 0,0.15,0", MIPS),
    Program("f4", (3, 1, 6, 1), "2.8 --layer -1"),
    Program("u2", (3, 1, 32, 2), "0.8 --layer 1 --lod 1.5", MIPS),
    Program("f4", (3, 1, 32, 1), "0.8 --layer 2 --dx 0.1 --dy 0", MIPS),
    Program("f4", (3, 4, 5, 2), "1.5,1.7 --layer 2"),
    Program("f2", (4, 32, 48, 4), "0.1,0.7 --layer 3 --lod 3.2", MIPS),
    Program("f4", (2, 16, 16, 1), "0.1,0.7 --layer 1 --dx 0.2,0.1 --dy 0,0.1", MIPS),
    Program("f4", (6, 4, 4, 1), "1,0.95,-0.3", "--kind cube --address wrap"),
    Program("u1", (6, 16, 16, 4), "-0.98,1,0.97 --lod 1.3", "--kind cube --seamless " + MIPS),
    Program("f4", (12, 3, 3, 1), "0.2,-0.1,-0.7 --layer 1", "--kind cube-layered"),
    Program("f2", (18, 8, 8, 2), "0.2,-0.9,0.88 --layer 2 --lod 0.5", "--kind cube-layered --seamless " + MIPS),
    Program("u1", (1, 4, 4, 2), "1.2,3.8", "--srgb --address border --border 0.8"),
    Program("u1", (3, 4, 4, 4), "1.2,2.3,1.1", "--srgb"),
    Program("u2", (1, 4, 4, 1), "1.2,2.3", "--api driver --read element"),
    Program("i4", (1, 4, 8, 2), "1.2,2.3", "--api driver --read element --storage pitched"),
    Program("i1", (4, 4, 4, 1), "0.3,0.4,0.5 --lod 0.5", "--api driver --read element " + MIPS),
    Program("u1", (1, 8, 8, 1), "0.3,0.4 --lod 0.5", "--filter point " + MIPS),
    Program("bc1", (1, 8, 12, 1), "3.9,4.2"),
    Program("bc2", (1, 7, 10, 1), "9.1,6.2", "--srgb"),
    Program("bc3", (1, 64, 128, 8), "0.3,0.8 --lod 5.5", "--normalized --mip-filter linear"),
    Program("bc4", (3, 8, 8, 1), "3.9,4.2,1.3", "--kind 3d"),
    Program("bc4s", (3, 8, 8, 1), "3.9,4.2 --layer 1"),
    Program("bc5", (6, 8, 8, 2), "1,0.9,0.1 --lod 0.3", "--kind cube --seamless --mip-filter linear"),
    Program("bc5s", (1, 8, 8, 1), "3.9,4.2 --gather 1"),
    Program("bc6h", (1, 8, 8, 1), "3.9,4.2"),
    Program("bc6hs", (1, 100, 100, 1), "63.9,44.2"),
    Program("bc7srgb", (1, 12, 20, 3), "0.3,0.8 --lod 1.2", "--normalized --mip-filter linear"),
    Program("rgb10a2", (1, 5, 6, 1), "3.9,4.2"),
    Program("rgb10a2", (1, 5, 8, 1), "3.5,4.5", "--filter point --storage pitched"),
]


class Dump(NamedTuple):
    kind: str
    dtype: str
    channels: int
    size: tuple[int, int, int]  # x, y, z, as the driver takes them
    flags: int = 0
    is_linear: bool = True
    address: tuple[int, int, int] = (WRAP, WRAP, WRAP)
    storage: str = "array"
    lookup: str = "plain"  # or lod, grad or gather
    levels: int = 1
    blends_levels: bool = False
    lod: tuple[float, float, float] = (0, 0, 0)  # the bias and the clamps
    pitch: int = 0
    driver_format: int = 0  # where it is not the type's own
    anisotropy: int = 0
    has_view: bool = False
    unmodelled: str = ""


BORDERS = (BORDER, BORDER, BORDER)


def mipmapped(dump: Dump, lookup: str, levels: int, lod: tuple[float, float, float] = (0, 0, 15)) -> Dump:
    return dump._replace(storage="mipmapped", lookup=lookup, levels=levels, blends_levels=True, lod=lod)


DUMPS = [
    Dump("3d", "f2", 2, (5, 4, 3), NORMALIZED, True, (WRAP, MIRROR, BORDER)),
    Dump("3d", "f2", 1, (64, 32, 32), 0, False, (CLAMP, CLAMP, CLAMP)),
    Dump("3d", "f4", 4, (7, 5, 3), AS_INTEGER, True, (BORDER, CLAMP, WRAP)),
    Dump("3d", "u2", 2, (3, 1, 5), NORMALIZED),
    Dump("3d", "i2", 1, (3, 4, 1), AS_INTEGER, False, BORDERS),
    Dump("3d", "u4", 1, (3, 4, 5), 0, False, (BORDER, CLAMP, CLAMP)),
    Dump("3d", "i4", 2, (3, 4, 5), NORMALIZED, False),
    Dump("3d", "u1", 4, (3, 4, 5), NORMALIZED, True, (WRAP, BORDER, MIRROR)),
    Dump("3d", "u2", 4, (3, 4, 5), 0, True, (CLAMP, CLAMP, BORDER)),
    Dump("3d", "i2", 4, (3, 4, 5), NORMALIZED, True, (BORDER, WRAP, WRAP)),
    Dump("3d", "i1", 4, (3, 4, 5), AS_INTEGER, False, (BORDER, WRAP, WRAP)),
    Dump("3d", "f2", 4, (1, 1, 1), NORMALIZED, False, BORDERS),
    Dump("3d", "f4", 1, (3, 4, 5), has_view=True),
    Dump("3d", "u4", 1, (3, 4, 5), 0, False, has_view=True, unmodelled="resource view"),
    Dump("3d", "f4", 1, (8, 8, 2), NORMALIZED, anisotropy=4, unmodelled="anisotropy"),
    Dump("3d", "u1", 4, (3, 4, 5), SRGB, True, BORDERS),
    Dump("3d", "u2", 1, (3, 4, 5), AS_INTEGER, True, BORDERS),
    Dump("3d", "u1", 2, (3, 4, 5), AS_INTEGER, True, BORDERS, driver_format=0xC1),
    mipmapped(Dump("3d", "f4", 1, (8, 7, 5), NORMALIZED, True, BORDERS), "lod", 4),
    mipmapped(Dump("3d", "f2", 2, (8, 8, 8), NORMALIZED), "grad", 3),
    Dump("1d", "f4", 1, (8, 0, 0), 0, True, (CLAMP, BORDER, WRAP)),
    Dump("1d", "u1", 4, (300, 0, 0), NORMALIZED, False, (BORDER, WRAP, WRAP)),
    mipmapped(Dump("1d", "f2", 2, (37, 0, 0), NORMALIZED, True, BORDERS), "grad", 6),
    Dump("1d", "f4", 2, (77, 0, 0), 0, False, BORDERS, "linear"),
    Dump("1d", "i1", 4, (5000, 0, 0), AS_INTEGER, False, storage="linear"),
    Dump("2d", "u1", 1, (4, 4, 0), NORMALIZED, False),
    Dump("2d", "u1", 1, (4, 4, 0), NORMALIZED | AS_INTEGER, False),
    Dump("2d", "i1", 4, (9, 7, 0), 0, True, BORDERS),
    Dump("2d", "f4", 1, (300, 200, 0), NORMALIZED, True, (MIRROR, WRAP, BORDER)),
    Dump("2d", "f2", 4, (9, 7, 0), 0, False, BORDERS),
    Dump("2d", "i2", 4, (9, 7, 0), 0, True, BORDERS, driver_format=0xCB),
    Dump("2d", "u1", 2, (9, 7, 0), SRGB, True, BORDERS),
    Dump("2d", "i4", 1, (9, 7, 0), 0, True, BORDERS),
    Dump("2d", "f4", 2, (20000, 3, 0), NORMALIZED, lookup="gather"),
    Dump("2d", "f4", 2, (9, 7, 0), 0, True, (CLAMP, BORDER, WRAP), "pitched", pitch=512),
    Dump("2d", "u2", 4, (20, 7, 0), NORMALIZED, storage="pitched", pitch=64),
    Dump("2d", "f4", 1, (9, 7, 0), storage="pitched", pitch=0),
    mipmapped(Dump("2d", "f4", 4, (20, 13, 0), NORMALIZED, True, BORDERS), "lod", 5, (0.3, 0.7, 3.1)),
    mipmapped(Dump("2d", "u1", 4, (16, 16, 0), SRGB), "grad", 3),
    mipmapped(Dump("2d", "f4", 1, (16, 16, 0), NORMALIZED), "lod", 5, (0, 0, 0)),
    mipmapped(Dump("2d", "u2", 1, (16, 16, 0), AS_INTEGER, False), "lod", 5),
    mipmapped(Dump("2d", "f4", 1, (16, 16, 0), NORMALIZED, has_view=True, unmodelled="some levels"), "lod", 3),
    Dump("1d-layered", "f4", 2, (8, 0, 3), 0, True, BORDERS),
    mipmapped(Dump("1d-layered", "i2", 1, (19, 0, 4), NORMALIZED), "lod", 4),
    Dump("2d-layered", "f4", 1, (3, 4, 5), 0, True, BORDERS),
    mipmapped(Dump("2d-layered", "f2", 4, (12, 9, 3), NORMALIZED, True, BORDERS), "grad", 4),
    Dump("cube", "f4", 1, (4, 4, 6)),
    Dump("cube", "f4", 4, (4, 4, 6), 0, True, BORDERS),
    Dump("cube", "i1", 2, (5, 5, 6), 0, True, (CLAMP, BORDER, WRAP)),
    mipmapped(Dump("cube", "u1", 4, (8, 8, 6), SEAMLESS | SRGB), "lod", 4),
    Dump("cube-layered", "u2", 2, (3, 3, 12), NORMALIZED, True, BORDERS),
    mipmapped(Dump("cube-layered", "f2", 1, (6, 6, 18), SEAMLESS), "lod", 3),
    *(Dump("2d", name, 0, (14, 9, 0), SRGB * name.endswith("srgb"), True, BORDERS) for name in PACKED),
    mipmapped(Dump("2d", "bc7", 0, (20, 12, 0), NORMALIZED | SRGB, True, BORDERS), "lod", 5),
    mipmapped(Dump("cube", "bc6h", 0, (8, 8, 6), SEAMLESS), "lod", 4),
    mipmapped(Dump("3d", "bc4", 0, (8, 12, 5), NORMALIZED), "lod", 3),
    Dump("2d-layered", "bc1", 0, (8, 8, 3), 0, False, BORDERS),
    Dump("2d", "rgb10a2", 0, (8, 5, 0), 0, False, BORDERS, "pitched", pitch=64),
]
