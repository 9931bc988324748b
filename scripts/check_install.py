"""Install each package the ways a user would, outside the checkout, and run its README example.

Usage: python scripts/check_install.py [--python 3.14] [--only WORD ...]

It checks the last commit, and needs git, uv and a package index.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


@dataclass(frozen=True)
class Package:
    folder: str
    module: str
    absent: tuple[str, ...]
    """Modules that installing it must not bring along."""
    extras: tuple[str, ...] = ()
    """Installed too when the lowest versions are checked. `local` is left out for its size."""


CORE = Package("shared", "fullcite", ("torch", "langchain_core", "llama_index"), ("openai",))
PACKAGES = (
    CORE,
    Package("packages/langchain-fullcite", "langchain_fullcite", ("torch", "llama_index"), ("agents",)),
    Package("packages/llamaindex-fullcite", "llamaindex_fullcite", ("torch", "langchain_core")),
)
WAYS = ("pip-folders", "pip-wheels", "pip-git", "uv-git", "lowest", "uv-wheels")

PROBE = """
import importlib, importlib.resources, importlib.util, sys
name, *absent = sys.argv[1:]
package = importlib.import_module(name)
assert package.__file__.startswith(sys.prefix), f"imported from {package.__file__}"
assert importlib.resources.files(name).joinpath("py.typed").is_file(), "py.typed is missing"
present = [module for module in absent if importlib.util.find_spec(module)]
assert not present, f"also installed: {present}"
"""


class Failed(Exception):
    """What went wrong in one check."""


def run(*command: object, cwd: Path) -> str:
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise Failed((done.stdout + done.stderr)[-3000:])
    return done.stdout


def declared(clone: Path, package: Package) -> list[str]:
    """The package's requirements on other projects."""
    project = tomllib.loads((clone / package.folder / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [line for extra in package.extras for line in project["optional-dependencies"][extra]]
    return [line for line in project["dependencies"] + extras if not line.startswith("fullcite")]


def install_command(way: str, package: Package, clone: Path, python: Path) -> list[object]:
    both = dict.fromkeys((CORE, package))
    wheels = [next((clone / "dist").glob(f"{each.module}-*.whl")) for each in both]
    urls = [f"git+{clone.as_uri()}#subdirectory={each.folder}" for each in both]
    pip = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-compile",
        "--ignore-requires-python",
    ]
    # NLTK refuses the data files of llama-index-core when they are hard links, as uv makes them.
    uv = [*UV, "pip", "install", "--python", python, "--link-mode=copy"]
    # Only what the command line names counts as direct.
    direct = [line for each in both for line in declared(clone, each)]
    return {
        "pip-folders": [*pip, *(clone / each.folder for each in both)],
        "pip-wheels": [*pip, *wheels],
        # pip does not know that the core lies beside the adapter; uv does.
        "pip-git": [*pip, *urls],
        "uv-git": [*uv, urls[-1]],
        "lowest": [*uv, "--resolution=lowest-direct", *wheels, *direct],
        "uv-wheels": [*uv, *wheels],
    }[way]


def check(way: str, package: Package, version: str, clone: Path) -> None:
    readme = (clone / package.folder / "README.md").read_text("utf-8")
    examples, outputs = (
        re.findall(rf"^```{kind}\n(.*?)^```", readme, re.DOTALL | re.MULTILINE)
        for kind in ("python", "text output")
    )
    if not examples:
        raise Failed(f"{package.folder}/README.md has no example to run.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
        python = programs / "python"
        run(*UV, "venv", "--python", version, "env", cwd=folder)
        run(*install_command(way, package, clone, python), cwd=folder)
        run(python, "-I", "-c", PROBE, package.module, *package.absent, cwd=folder)
        (folder / "example.py").write_text("\n".join(examples), "utf-8")
        printed = run(python, "-I", "-X", "utf8", "example.py", cwd=folder)
        if not all(output in printed for output in outputs):
            raise Failed(f"The example does not print what the README says:\n{printed}")
        run(programs / "fullcite", "--help", cwd=folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--python",
        nargs="+",
        default=["3.14"],
        help="versions or paths",
    )
    parser.add_argument(
        "--only", nargs="+", default=[], help="run the checks whose names have all these words"
    )
    options = parser.parse_args()
    plan = [(way, version) for version in options.python for way in WAYS]
    checks = {f"{p.module} {way} {version}": (way, p, version) for way, version in plan for p in PACKAGES}
    chosen = [name for name in checks if all(word in name for word in options.only)]
    if not chosen:
        parser.error(f"no check matches. There are: {', '.join(checks)}")

    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder).resolve() / "fullcite"
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        subprocess.run([*UV, "build", "--all-packages"], cwd=clone, check=True)
        for name in chosen:
            try:
                check(*checks[name], clone)
                print(f"ok      {name}", flush=True)
            except Failed as error:
                failures += 1
                print(f"FAILED  {name}\n{error}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
