"""The scanner against the truth. Makes random include trees and edits one thing at a time: whenever
clang's preprocessed output changes, the key must change, or the build be uncached.

usage: include_trees.py FIRST-SEED TREES
"""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

FOLDERS = [".", "a", "b", "a/sub", "b/sub", "sub"]
NAMES = ["x.h", "y.h", "z.h"]
EDITS = 6


def asked_name(rng):
    return rng.choice(["", "", "", "sub/", "../", "./", "a/"]) + rng.choice(NAMES)


def directive(rng):
    name = asked_name(rng)
    operand = rng.choice([f'"{name}"', f'"{name}"', f"<{name}>"])
    macro = f"M{rng.randrange(3)}"
    plain = rng.choice(
        ["#include {}"] * 4
        + ["#  include{}", "#inc\\\nlude {}", "%:include {}", "#/*\n*/include/**/{}", "/* */ #include {} // x"]
        + ["#import {}", "#include_next {}", "??=include {}", "#include \\\r\n {}"]
    ).format(operand)
    return rng.choice(
        [f"#if __has_include({operand})\n{plain}\n#endif"] * 5
        + [
            plain,
            f"#if __has_include({operand})\nhas_{rng.randrange(99)}\n#endif",
            f"#undef {macro}\n#define {macro} {operand}\n#if __has_include({operand})\n#include {macro}\n#endif",
            f"#ifdef {macro}\n#include {macro}\n#endif",
            f"#define S(x) #x\n#if __has_include({operand})\n#include S({name})\n#endif",
            f"#if {rng.choice(['0', '1', 'defined F', '!defined F'])}\n{plain}\n#endif",
            f"/*\n{plain}\n*/".replace("/* */", "").replace("/**/", " ").replace("/*\n*/", ""),
            f'"/*"\n{plain}\n"*/"',
            f"#if 0\ndon't\n#endif\n{plain}",
        ]
    )


def text(rng, is_source=False):
    """Few different tokens, so that equal copies of a header are common."""
    lines = [directive(rng) for _ in range(rng.randint(2, 4) if is_source else rng.choice([0, 0, 1, 1, 2]))]
    lines.insert(rng.randint(0, len(lines)), rng.choice(["one", "two", "#define F", "three", "one", "__FILE__"]))
    body = "\n".join(lines) + "\n"
    guard = f"G{rng.randrange(6)}"
    guarded = f"#ifndef {guard}\n#define {guard}\n{body}#endif\n"
    if is_source or len(lines) == 1:
        return rng.choice([body, body, "#pragma once\n" + body])
    return rng.choice(["#pragma once\n" + body, guarded])


def edit(rng, options):
    path, other = (Path(rng.choice(FOLDERS), rng.choice(NAMES)) for _ in range(2))
    how = rng.choice(["write", "write", "write", "delete", "copy", "move", "link", "hard link", "options"])
    if how == "options":
        rng.shuffle(options)
    elif how == "write":
        if not path.exists():  # perhaps a link that leads nowhere
            path.unlink(missing_ok=True)
        path.write_text(text(rng), newline="")
    elif how == "delete":
        path.unlink(missing_ok=True)
    elif other.is_file() and other.resolve() != path.resolve():
        path.unlink(missing_ok=True)
        if not other.is_file():
            return how
        if how == "link":
            path.symlink_to(other.resolve())
        else:
            {"copy": shutil.copy, "move": os.rename, "hard link": os.link}[how](other.resolve(), path)
    return f"{how} {path} {other}"


def observe(options, driver):
    """The source has no file to a driver, and PoCL searches the working directory first."""
    with open("k.cl", "rb") as source:
        clang = subprocess.run(
            ["clang", "-cc1", "-E", "-P", "-x", "c", "-w", "-nostdsysteminc", "-nobuiltininc", *driver, *options],
            stdin=source,
            capture_output=True,
            timeout=60,
        )
    key = subprocess.run(["key_of", "k.cl", " ".join(options)], capture_output=True, text=True, check=True)
    return clang.stdout.split() if clang.returncode == 0 else None, key.stdout.strip()


def main(first, count):
    changes = proved = 0
    for seed in range(first, first + count):
        rng = random.Random(seed)
        os.makedirs(f"tree{seed}/top")
        os.chdir(f"tree{seed}/top")
        for folder in FOLDERS:
            os.makedirs(folder, exist_ok=True)
        Path("k.cl").write_text(text(rng, is_source=True), newline="")
        options = ["-Ia", "-Ib", rng.choice(["-Isub", "-DF", "-DM0=<x.h>"])]
        driver = rng.choice([[], ["-I."]]) + rng.choice([[], ["-ftrigraphs"]])
        for _ in range(25):
            edit(rng, options)

        seen = {}
        what = "the start"
        for step in range(EDITS + 1):
            output, key = observe(options, driver)
            # A build that fails is never stored, but a hit must not hide that it would fail.
            if key != "uncached" and seen.get(key) not in (None, output):
                sys.exit(f"seed {seed}, after {what}: the key stayed, and {seen[key]} became {output}")
            if step and output != previous:
                changes += 1
                proved += key != "uncached"
            seen[key] = previous = output
            what = ", ".join(edit(rng, options) for _ in range(rng.choice([1, 1, 3])))
        os.chdir("../..")
        shutil.rmtree(f"tree{seed}")
    print(changes, proved)


main(int(sys.argv[1]), int(sys.argv[2]))
