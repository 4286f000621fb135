"""Dead code against the truth. Makes random sources in which __DATE__, and an include whose name
nothing defines, stand among conditions and macros. Whenever clcc would cache one, clang must reach
neither, whichever macros a driver has defined.

usage: dead_code.py FIRST-SEED SOURCES
"""

import random
import subprocess
import sys
from pathlib import Path

OWN_NAMES = ["A", "B", "AB", "WHEN"]
DRIVERS_NAMES = ["__FAST_RELAXED_MATH__", "cl_khr_fp64", "CL_VERSION_3_0", "FP_FAST_FMAF"]
DRIVERS_VALUES = ["0", "1", "0 || 1"]
MARK = "the_date_was_expanded"


def name(rng: random.Random) -> str:
    return rng.choice(OWN_NAMES * 3 + DRIVERS_NAMES)


def condition(rng: random.Random, depth: int = 0) -> str:
    if depth < 2 and rng.random() < 0.4:
        left, right = condition(rng, depth + 1), condition(rng, depth + 1)
        return rng.choice(["!({})", "{} && {}", "{} || {}", "({}) && ({})", "{} == {}"]).format(left, right)
    return rng.choice(["0", "0", "1", "00", "{}", "defined {}", "defined({})", "!defined {}"]).format(name(rng))


def plain_line(rng: random.Random, may_include: bool) -> str:
    own = rng.choice(OWN_NAMES)
    return rng.choice(
        ["__DATE__", "__DATE__", "#include NOWHERE", f"#define {own} __DATE__", f"#define {own} __DATE__"]
        + [f"#define {own} {name(rng)}", f"#define {own} 1", f"#undef {own}", own, "JOIN(A, B)"]
        + ["/*\n#endif\n*/", "// \\\n#else", '"/*"', "// */", "don't", "#define TEXT \\\n#endif"]
        + ['#include "v.h"'] * may_include
    )


def block(rng: random.Random, may_include: bool, depth: int = 0) -> list[str]:
    lines = []
    for _ in range(rng.randint(1, 2)):
        if depth == 2 or rng.random() < (0.6 if depth else 0.25):
            lines.append(plain_line(rng, may_include))
            continue
        sign = rng.choice(["#"] * 5 + ["%:", " # ", "/**/#/*\n*/", "??="])
        opening = rng.choice([f"if {condition(rng)}", f"ifdef {name(rng)}", f"ifndef {name(rng)}", "if 0"])
        lines += [sign + opening, *block(rng, may_include, depth + 1)]
        for branch in (f"elif {condition(rng)}", "else"):
            if rng.random() < 0.25:
                lines += [sign + branch, *block(rng, may_include, depth + 1)]
        lines.append(sign + "endif")
    return lines


def clang_reaches_it(options: list[str]) -> bool:
    command = ["clang", "-cc1", "-E", "-P", "-x", "c", "-w", f"-D__DATE__={MARK}", *options, "k.cl"]
    clang = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return MARK in clang.stdout or "#include NOWHERE" in clang.stderr


def main(first: int, count: int) -> None:
    proved = 0
    for seed in range(first, first + count):
        rng = random.Random(seed)
        source = "\n".join(["#define JOIN(a, b) a ## b", *block(rng, True), ""])
        Path("k.cl").write_text(source)
        Path("v.h").write_text("\n".join([*block(rng, False), ""]))
        options = rng.choice([[], [], ["-DA"], ["-DB=0"], ["-DAB=WHEN"]])
        key = subprocess.run(["key_of", "k.cl", " ".join(options)], capture_output=True, text=True, check=True)
        if key.stdout.strip() == "uncached" or not ("__DATE__" in source or "NOWHERE" in source):
            continue
        proved += 1
        some = [f"-D{each}={rng.choice(DRIVERS_VALUES)}" for each in DRIVERS_NAMES if rng.random() < 0.7]
        for driver in ([], [*some, "-ftrigraphs"]):
            if clang_reaches_it(options + driver):
                sys.exit(f"seed {seed}: cached, but alive with {options + driver}:\n{source}")
    print(proved)


main(int(sys.argv[1]), int(sys.argv[2]))
